package main

import (
	"context"
	"errors"
	"log/slog"
)

type demoCmd struct{}

func (c *demoCmd) Run(context.Context, *slog.Logger) error { return errors.ErrUnsupported }
