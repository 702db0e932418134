# Runs the long measurements of the manual with less work. A later flag overrides an earlier one.
go() {
	case "$*" in
	*bench/compare*-shape*) command go "$@" ;;
	*bench/compare*) command go "$@" -only predict ;;
	*bench/ranks*) command go "$1" "$2" -rounds 1 "${@:3}" ;;
	*bench/tables*-load*) command go "$@" -load 1000 ;;
	*-bench*) command go "$@" -benchtime 1x ;;
	*-fuzz*) command go "$@" -fuzztime 100x ;;
	*-graphs*) command go "$@" -graphs 100 ;;
	*-load*) command go "$@" -load 1s ;;
	*) command go "$@" ;;
	esac
}
