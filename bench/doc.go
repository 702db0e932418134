// Package bench times xigua through its public API. See docs/performance.md.
package bench
