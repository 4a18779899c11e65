// Package released has no code. Its tests keep the two promises of a release: a program written against it
// keeps working, and what it stored keeps opening.
//
// The files in testdata/format1 were written by commit 4bca8bb, and those in testdata/format2 by the commit that last changed them.
// Never write those of a released format again: a new format gets a folder of its own, from "go test ./internal/released -run WriteFixture -write-fixture FOLDER".
package released
