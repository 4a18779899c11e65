// Package audienceui renders audiences and their members.
package audienceui
