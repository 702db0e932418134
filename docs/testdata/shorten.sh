# Runs the long measurements of the manual with less work. A later flag overrides an earlier one.
go() {
	case "$*" in
	*bench/compare*-shape*) command go "$@" ;;
	*bench/compare*) command go "$@" -only predict ;;
	*bench/ranks*) command go build -o /dev/null "$2" ;; # even one round takes minutes
	*bench/tables*-load*) command go "$@" -load 1000 ;;
	*"-bench . "*) command go "$@" -bench Predict -benchtime 1x ;; # all of them take minutes
	*-bench*) command go "$@" -benchtime 1x ;;
	*-fuzz*) command go "$@" -fuzztime 100x ;;
	*-graphs*) command go "$@" -graphs 100 ;;
	*-load*) command go "$@" -load 1s ;;
	*) command go "$@" ;;
	esac
}
