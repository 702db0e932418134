#!/bin/sh
# Writes onnx.pb.go from the onnx.proto that is named as the argument. It needs protoc.
set -eu
source=$(realpath "$1")
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go build -o "$work/protoc-gen-go" google.golang.org/protobuf/cmd/protoc-gen-go
mkdir "$work/xigua"
{
	printf '// SPDX-License-Identifier: Apache-2.0\n// Copyright (c) ONNX Project Contributors\n\n'
	sed -e 's|//.*||' -e 's|^package onnx;|package xigua.onnx;|' "$source"
} >"$work/xigua/onnx.proto"
protoc --plugin="$work/protoc-gen-go" --proto_path="$work" --go_out="$work" \
	--go_opt=paths=source_relative,Mxigua/onnx.proto=github.com/xigua-nn/xigua/internal/onnxpb xigua/onnx.proto
cp "$work/xigua/onnx.pb.go" .
