// Package xigua is the root of a neural-network framework for Go. Start at package models for
// tables, at train for a network of your own, and at graph for a gorgonia graph.
package xigua
