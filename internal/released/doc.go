// Package released has no code. Its tests keep the two promises of a release: a program that follows its manual
// keeps working, and what it stored keeps opening.
//
// The files in testdata are final. The release of each format wrote the folders of that name.
//
// format2 and format2-upgrading have every kind of key and every section of the config that format 2 keeps. They lack only
// scratch and rank-hold, which last for seconds, and members-list, which is never written.
//
// format3, format3-upgrading and format3-journal do the same for format 3. They lack only scratch, confirming, board-hold and
// program-board-hold, which last for seconds, and members-list. The server of format3 died at work. It left a link, two merges,
// two wins, an erasure and an audit entry unfinished, so its requests begin with a WAIT, in which the jobs run, and repeat the erasure.
package released
