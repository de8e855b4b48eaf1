package main

import (
	"context"
	"errors"
	"log/slog"
)

type checkCmd struct{}

func (c *checkCmd) Run(context.Context, *slog.Logger) error { return errors.ErrUnsupported }
