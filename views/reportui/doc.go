// Package reportui renders the reports and their saved views.
package reportui
