// Package data holds tables in memory and turns them into the matrices that a
// network reads.
//
// A [Table] is a list of named columns. [FitInputs] and [FitTarget] learn an
// encoding from the training rows; it is stored as JSON beside the weights and
// applied unchanged to every later table. [HoldOut] chooses validation rows.
//
// Arguments count rows from 0. Error messages count them from 1, as in the
// table that was first built or read, even after [Table.Subset].
package data
