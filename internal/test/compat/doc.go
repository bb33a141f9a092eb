// Package compat tests that the files stored by a released bpmtop open in this build with every field intact.
//
// The binary built at commit 1d10195 wrote testdata/v1:
//
//	state/journal.jsonl   every event and outcome, a resumed run, a killed run, and load runs
//	state/runs            the plan of the killed run
//	state/archives        tasks from SQLite and PostgreSQL, and audit rows from SQLite
//	state/watch-soa       the watch's checkpoint and three undelivered digests
//	plans                 saved plans of every action, with every field of "terms"
//	results               load run results
//	journal-output        the output of `bpmtop journal --output json` for that journal
//
// The scripts in testdata/v1/databases create the databases that were purged. After the files were written,
// the working directory in them was replaced with /srv/bpmtop, the user name with "operator" and the host name
// with "ops1". Nothing else was changed.
//
// Never edit or regenerate these files. For a new format version, add a directory beside v1.
package compat
