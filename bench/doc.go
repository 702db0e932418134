// Package bench times xigua through its public API, and other frameworks by the same method.
// The command in compare prints them side by side. See docs/performance.md.
package bench
