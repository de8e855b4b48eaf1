package config

import (
	"errors"
	"fmt"
	"io"
	"os"
)

func readFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(data) > maxFileSize {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", path, maxFileSize/mebibyte)
	}
	return string(data), err
}

var errNotRegular = errors.New("not a regular file")

// readRegularFile is for a file that is read again and again, where a pipe would block.
func readRegularFile(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s: %w", path, errNotRegular)
	}
	return readFile(path)
}
