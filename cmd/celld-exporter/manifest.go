package main

import (
	"context"
	"errors"
	"log/slog"
)

type manifestCmd struct{}

func (c *manifestCmd) Run(context.Context, *slog.Logger) error { return errors.ErrUnsupported }
