// Package released has no code. Its tests keep the two promises of a release: a program that follows its manual
// keeps working, and what it stored keeps opening.
//
// The files in testdata are final. Commit 4bca8bb wrote format1, and commit 45a1902 wrote format2 and format2-upgrading.
// The last two have every kind of key and every section of the config that format 2 keeps. They lack only
// scratch and rank-hold, which last for seconds, and members-list, which is never written.
package released
