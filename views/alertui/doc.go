// Package alertui renders alerts and their channels.
package alertui
