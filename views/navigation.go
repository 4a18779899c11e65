package views

import (
	"slices"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore"
)

type navItem struct {
	label, path string // no path for a heading
	role        bitstore.Role
	also        []string // other pages that belong to it
}

var navigation = []navItem{
	{label: "Overview", path: "/"},
	{label: "Check-ins"},
	{label: "Users", path: "/users", also: []string{"/user"}},
	{label: "Leaderboards", path: "/leaderboards"},
	{label: "Bulk repair", path: "/repair", role: bitstore.Operator},
	{label: "Analytics"},
	{label: "Active users", path: "/active", also: []string{"/trailing"}},
	{label: "Retention", path: "/retention"},
	{label: "Lifecycle", path: "/lifecycle"},
	{label: "Stickiness", path: "/stickiness"},
	{label: "Audiences", path: "/audiences", also: []string{"/members"}},
	{label: "Events", path: "/events"},
	{label: "Online", path: "/online"},
	{label: "Releases"},
	{label: "Flags", path: "/flags"},
	{label: "Admin", role: bitstore.Admin},
	{label: "Import", path: "/import", role: bitstore.Admin},
	{label: "Settings", path: "/settings", role: bitstore.Admin},
	{label: "Accounts", path: "/accounts", role: bitstore.Admin},
	{label: "API keys", path: "/keys", role: bitstore.Admin},
	{label: "Storage", path: "/storage", role: bitstore.Admin},
	{label: "Audit log", path: "/audit", role: bitstore.Admin},
}

func (n navItem) holds(path string) bool {
	section, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return n.path == "/"+section || slices.Contains(n.also, "/"+section)
}
