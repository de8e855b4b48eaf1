// Package docs holds the manual, so that the binary can serve it. It is not part of the promised Go interface.
package docs

import "embed"

// Pages are the manual's Markdown files.
//
//go:embed *.md
var Pages embed.FS
