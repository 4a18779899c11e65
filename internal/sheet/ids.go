package sheet

import (
	"regexp"
	"slices"
	"strings"
)

// missing holds the words that databases, data frames and spreadsheets write where there is no value.
// Letter case matters, as Nan and Na are people's names.
var missing = []string{
	"NULL", "null", "Null", `\N`, "(null)", "(NULL)", "[NULL]", "<null>", "<NULL>", "nil", "<nil>", "undefined",
	"nan", "NaN", "NAN", "NaT", "None", "none", "NA", "<NA>", "N/A", "n/a", "(not set)", "(none)", "(blank)", "(空白)",
	"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!",
}

// IsMissing reports whether a cell is a word for "no value", such as NULL.
func IsMissing(cell string) bool {
	return cell != "" && strings.IndexByte(`Nnu\([<#`, cell[0]) >= 0 && slices.Contains(missing, cell)
}

var wholeFloat = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.0+|,0)$`)

// IsWholeFloat reports whether a cell is a whole number with a fraction of zero, such as 7.0.
func IsWholeFloat(cell string) bool {
	return strings.HasSuffix(cell, "0") && strings.ContainsAny(cell, ".,") && wholeFloat.MatchString(cell)
}

var rowCount = regexp.MustCompile(`^(\(\d+ (rows?( affected)?|行记录|行受影响)\)|\d+ rows? (in set|selected)\b.*|` +
	`Time: [\d.]+ ms.*|Completion time: \d.*)$`)

// IsRowCount reports whether a line is what a database's shell prints under a table, such as (2 rows).
func IsRowCount(line string) bool { return strings.Contains(line, " ") && rowCount.MatchString(line) }

// IsRule reports whether a cell is a line that is drawn around or under a header, or the fence of a Markdown block.
func IsRule(cell string) bool {
	return cell == "```" || len(cell) >= 2 && strings.TrimLeft(cell, "-=+|: ─│┌┬┐├┼┤└┴┘") == ""
}

// looksLikeNoID reports whether a reader would take an ID for something else. Apostrophes in front are allowed
// for, so that adding one more can be undone.
func looksLikeNoID(id string) bool {
	id = strings.TrimLeft(id, "'")
	return id == userColumn || IsMissing(id) || IsWholeFloat(id) || IsRowCount(id) || IsRule(id)
}

func escapeID(id string) string {
	if !padded(id) && looksLikeNoID(id) {
		return "'" + id
	}
	return escape(id)
}

// UnescapeID undoes what a [Writer] does to a cell of its user column.
func UnescapeID(cell string) string {
	if strings.HasPrefix(cell, "'") && !padded(cell) && looksLikeNoID(cell) {
		return cell[1:]
	}
	return Unescape(cell)
}
