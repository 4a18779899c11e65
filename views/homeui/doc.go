// Package homeui renders the overview and the search.
package homeui
