module github.com/xigua-nn/xigua/internal/kernel/_generate

go 1.26.0
