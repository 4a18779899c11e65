package importer

import (
	"cmp"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/internal/intake"
)

var visitorRole = role{name: "visitor"}

// visitorColumn is one that was asked for, or one of a vendor's.
type visitorColumn struct {
	vendorLink
	column int
	isUsed bool
}

func (o Options) hasVisitorColumn() bool { return o.VisitorColumn != "" && o.VisitorColumn != "none" }

// userColumns returns those that may have the users. The visitors' column does not compete, whatever its name.
func (r *reading) userColumns(header []string) []int {
	o := r.options
	if o.hasVisitorColumn() && o.UserColumn == "" {
		header = slices.Clone(header)
		for _, column := range visitorRole.candidates(r.table, header, o.VisitorColumn) {
			header[column] = ""
		}
	}
	if column := firstColumn(header, r.vendor.user...); o.UserColumn == "" && column != noColumn {
		return []int{column}
	}
	return userRole.candidates(r.table, header, o.UserColumn)
}

func (r *reading) locateVisitors() error {
	r.signedIn = noColumn
	if r.options.VisitorColumn == "" {
		r.locateVendorsVisitors()
	}
	if !r.options.hasVisitorColumn() {
		return nil
	}
	column, err := visitorRole.ifAsked(r.table, r.options.VisitorColumn)
	if err != nil {
		return err
	}
	if slices.Contains([]int{r.layout.user, r.layout.time, r.layout.event}, column) {
		return fault.Input("visitor_column", "visitor_column_used_twice", "the visitors need a column of their own")
	}
	r.visitors = []*visitorColumn{{column: column, isUsed: true}}
	return nil
}

// locateVendorsVisitors finds none for check-ins, which a visitor cannot have, or for users that are another kind of ID.
func (r *reading) locateVendorsVisitors() {
	header := r.table.header
	isOtherID := r.vendor.user != nil && r.layout.user != firstColumn(header, r.vendor.user...)
	if isOtherID || r.importsCheckins() {
		return
	}
	r.signedIn = firstColumn(header, r.vendor.signedIn)
	for _, link := range r.vendor.links {
		if column := firstColumn(header, link.path); column != noColumn {
			r.visitors = append(r.visitors, &visitorColumn{vendorLink: link, column: column})
		}
	}
}

// visitorUses leaves out those of a vendor's columns in which no row had a visitor.
func (r *reading) visitorUses() (uses []use) {
	for _, v := range r.visitors {
		u := use{phrase: "visitors from %s", column: v.column}
		if v.isUsed && !slices.Contains(uses, u) {
			uses = append(uses, u)
		}
	}
	return uses
}

func (r *reading) isBlank(row row, column int) bool {
	return row.cell(column) == "" || !r.options.ExactIDs && row.isMissing(column)
}

// visitorIn returns the column that has a row's visitor, or nil.
func (r *reading) visitorIn(row row) *visitorColumn {
	for _, v := range r.visitors {
		if v.isDevice {
			if _, visitor, bad := r.mixpanelIDs(row, v.column); visitor != "" || bad != nil {
				return v
			}
			continue
		}
		applies := v.only == "" || v.only == row.cell(r.calls.kind) || v.only == row.cell(r.calls.name)
		if applies && !r.isBlank(row, v.column) {
			return v
		}
	}
	return nil
}

func (r *reading) userColumnIn(row row) int {
	return either(r.isBlank(row, r.signedIn), r.layout.user, r.signedIn)
}

func (r *reading) hasLink(row row) bool {
	return r.visitorIn(row) != nil && !r.isBlank(row, r.userColumnIn(row))
}

// idsIn returns whose a row is: the user's, or else the visitor's. It returns a visitor only beside a user.
func (r *reading) idsIn(row row) (user, visitor string, bad error) {
	visitors := r.visitorIn(row)
	if visitors == nil {
		user, bad = r.table.user(row, r.userColumnIn(row), r.options.ExactIDs)
		return user, "", bad
	}
	visitors.isUsed = true
	user, visitor, bad = r.bothIDs(row, visitors)
	if bad != nil || user == "" {
		return cmp.Or(user, visitor), "", bad
	}
	if visitors.isEitherWay && isRandomBeside(user, visitor) {
		user, visitor = visitor, user
	}
	link := activity.Link{Visitor: visitor, User: user}.WithoutPlaceholder()
	if link.User == "" || link.Visitor == "" {
		return cmp.Or(link.User, link.Visitor), "", nil
	}
	return user, visitor, link.Check()
}

// bothIDs reads a row that has a visitor. The user may be empty.
func (r *reading) bothIDs(row row, visitors *visitorColumn) (user, visitor string, bad error) {
	if visitors.isDevice {
		return r.mixpanelIDs(row, visitors.column)
	}
	visitor, bad = r.idOrBlank(row, visitors.column)
	if bad != nil {
		return "", visitor, bad
	}
	user, bad = r.idOrBlank(row, r.userColumnIn(row))
	return user, visitor, bad
}

func (r *reading) mixpanelIDs(row row, devices int) (user, visitor string, bad error) {
	distinct, badDistinct := r.idOrBlank(row, r.layout.user)
	device, badDevice := r.idOrBlank(row, devices)
	signedIn, badSignedIn := r.idOrBlank(row, r.signedIn)
	user, visitor = intake.MixpanelIDs(distinct, device, signedIn)
	return user, visitor, cmp.Or(badDistinct, badDevice, badSignedIn)
}

func (r *reading) idOrBlank(row row, column int) (id string, bad error) {
	if r.isBlank(row, column) {
		return "", nil
	}
	return r.table.user(row, column, r.options.ExactIDs)
}
