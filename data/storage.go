package data

// Storage is what a file says about a column beside its cells.
type Storage struct {
	// IsRowLabels marks a first column that has no name in the header, as R and pandas write their row labels.
	IsRowLabels bool

	// Models of format version 1 were trained on what a file stored, and not on the times that it stands for. These
	// fields let them go on reading that.

	// IsInstant says that any dates with a zone were stored in UTC, and their zone apart.
	IsInstant bool
	// SecondsPerCount is the unit in which durations were stored, or 0.
	SecondsPerCount float64
}
