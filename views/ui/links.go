package ui

import (
	"context"
	"net/url"
	"slices"
)

// Here returns the page's own address with some parameters, given in pairs, changed. "" removes one.
func Here(ctx context.Context, pairs ...string) string {
	page, _ := url.Parse(ShellOf(ctx).Page) // a request has been made for it
	return LinkWith(page.Path, page.Query(), pairs...)
}

// Link returns an address with parameters, given in pairs.
func Link(path string, pairs ...string) string { return LinkWith(path, url.Values{}, pairs...) }

func LinkWith(path string, query url.Values, pairs ...string) string {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] == "" {
			query.Del(pair[0])
		} else {
			query.Set(pair[0], pair[1])
		}
	}
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}

// UserLink returns the address of a user's page. The ID is a parameter, as a path cannot carry "..".
func UserLink(id string, pairs ...string) string { return Link("/user", append(pairs, "id", id)...) }

func CSVHere(ctx context.Context) string { return Here(ctx, "format", "csv") }
