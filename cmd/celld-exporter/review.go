package main

import (
	"context"
	"errors"
	"log/slog"
)

type reviewCmd struct{}

func (c *reviewCmd) Run(context.Context, *slog.Logger) error { return errors.ErrUnsupported }
