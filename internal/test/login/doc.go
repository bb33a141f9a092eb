// Package login tests, with the real binary, that no credential is sent again after a database, PgBouncer or an
// engine's API has rejected it. The servers count the attempts. It also tests bpmtop behind PgBouncer.
package login
