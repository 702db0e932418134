// Package derivation has the textbook's formulas for neural networks as plain loops, to be read
// beside the book. It imports only the standard library, so it shares no code with the graphs that
// package book holds against it.
//
// Equation numbers are those of Zhou Zhihua, Machine Learning (机器学习, 2016), chapter 5.
// [Multilayer] follows Han, Kamber and Pei, Data Mining, 3rd edition, section 9.2.
//
// Nothing here changes its arguments. A learning rule returns an [Update], and [Apply] adds it.
package derivation
