package activiti

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"time"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// maxReplicaLag is the maximum wait for an instance to appear in both the API and the database, which may be a replica.
const maxReplicaLag = 2 * time.Second

// IdentityProbe describes an instance list that both the database and the API can return, to verify that they
// are one installation. A restored copy has the original's ids and history, but not its newest instances.
type IdentityProbe struct {
	// Rows is the instance list in the database, with the alias w. SortColumn is its ORDER BY column.
	Rows       sqlsource.Relation
	SortColumn sqldb.SQL
	// CollectionPath is the list's API path. NewestQuery is the query string that returns only its last element.
	CollectionPath, NewestQuery string
	// GetTime returns the value of SortColumn from an API resource. It is nil unless SortColumn is a timestamp.
	GetTime func(Resource) string
	// SinceParameter, if non-empty, is the query parameter that sets a lower bound on SortColumn.
	SinceParameter string
}

// NewIdentityCheck returns a Writer.Check that verifies each of probes: source and client must each contain the other's
// newest instance, and must report the same timestamp for the newest instance of source.
func NewIdentityCheck(source *sqlsource.Source, client *Client, probes ...IdentityProbe) func(context.Context) error {
	return func(ctx context.Context) error {
		for _, probe := range probes {
			checker := identityChecker{IdentityProbe: probe, source: source, client: client}
			if err := checker.verifyIdentity(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}

type identityChecker struct {
	IdentityProbe
	source *sqlsource.Source
	client *Client
}

// Resource is the JSON representation of an instance in the API.
type Resource struct{ ID, StartTime, EndTime string }

// GetStartTime returns resource.StartTime, for IdentityProbe.GetTime.
func GetStartTime(resource Resource) string { return resource.StartTime }

// GetEndTime returns resource.EndTime, for IdentityProbe.GetTime.
func GetEndTime(resource Resource) string { return resource.EndTime }

// verifyIdentity looks up the database's newest instance in the API, and then the API's newest in the database.
func (c identityChecker) verifyIdentity(ctx context.Context) error {
	id, databaseTime, err := c.readNewestRow(ctx, "")
	if err != nil {
		return err
	}
	timestamp, err := c.waitUntilConsistent(ctx, id)
	if err != nil {
		return err
	}
	if err := c.verifyTime(id, databaseTime, timestamp); err != nil {
		return err
	}
	id, err = c.readNewestResource(ctx, timestamp)
	if err != nil {
		return err
	}
	_, err = c.waitUntilConsistent(ctx, id)
	return err
}

func (c identityChecker) readNewestRow(
	ctx context.Context, where sqldb.SQL,
) (id string, databaseTime sqldb.LocalTimestamp, err error) {
	db := c.source.Schema.DB
	column := "w." + c.SortColumn
	timeColumn := sqldb.SQL("")
	if c.GetTime != nil {
		timeColumn = column
	}
	query := c.Rows.BuildSelect([]sqldb.SQL{"w.ID_", timeColumn}, where, column+" IS NOT NULL") + " ORDER BY " +
		column +
		" DESC"
	err = db.Read(ctx, db.LimitRows(query, 1), func(row sqldb.Row) error { return row.Scan(&id, &databaseTime) })
	return id, databaseTime, err
}

func (c identityChecker) readNewestResource(ctx context.Context, sinceTimestamp string) (id string, err error) {
	path := c.CollectionPath + "?" + c.NewestQuery
	if c.SinceParameter != "" && sinceTimestamp != "" { // the bound avoids a sort of the whole history table
		path += "&" + c.SinceParameter + "=" + url.QueryEscape(sinceTimestamp)
	}
	var newestResources resourceList
	found, err := c.client.Get(ctx, path, &newestResources)
	switch {
	case err != nil:
		return "", err
	case !found:
		return "", errors.New("GET " + c.CollectionPath + " returned HTTP 404: check the path at the end of api")
	case len(newestResources.Data) == 0:
		return "", nil
	}
	return newestResources.Data[0].ID, nil
}

// resourceList decodes Flowable's paginated object or Camunda's JSON array.
type resourceList struct{ Data []Resource }

func (p *resourceList) UnmarshalJSON(jsonText []byte) error {
	if jsonText[0] == '[' {
		return json.Unmarshal(jsonText, &p.Data)
	}
	return json.Unmarshal(jsonText, (*struct{ Data []Resource })(p))
}

// waitUntilConsistent polls for up to maxReplicaLag until instance id is in both the API and the database, and returns
// the API's timestamp for it. If id is in neither, it has been deleted, and the result is "" and nil.
func (c identityChecker) waitUntilConsistent(ctx context.Context, id string) (timestamp string, err error) {
	for deadline := time.Now().Add(maxReplicaLag); id != ""; time.Sleep(maxReplicaLag / 10) {
		var resource Resource
		isInAPI, err := c.client.Get(ctx, JoinPath(c.CollectionPath, id), &resource)
		if err != nil {
			return "", err
		}
		databaseID, _, err := c.readNewestRow(ctx, sqlsource.Key{Expr: "w.ID_"}.MatchAny(c.source.Schema.DB, id))
		isConsistent := isInAPI == (databaseID != "")
		switch {
		case err != nil, isConsistent && c.GetTime == nil:
			return "", err
		case isConsistent:
			return c.GetTime(resource), nil
		case time.Now().Before(deadline): // retry, in case of replication lag
		case isInAPI:
			return "", fmt.Errorf("the API and the database are not the same installation: "+
				"the API has instance %s, which is not in the database", id)
		default:
			return "", fmt.Errorf("the API and the database are not the same installation, or the path in api or "+
				"the API user's permissions are wrong: the API returned HTTP 404 for instance %s", id)
		}
	}
	return "", nil
}

// DateLayout is Camunda's default date format. Flowable uses RFC 3339.
const DateLayout = "2006-01-02T15:04:05.000-0700"

// verifyTime returns an error if databaseTime and the API's timestamp differ by more than one second, since a wrong
// engine_zone makes item ages wrong. A timestamp in a custom date format is not compared.
func (c identityChecker) verifyTime(id string, databaseTime sqldb.LocalTimestamp, timestamp string) error {
	for _, layout := range []string{DateLayout, time.RFC3339} {
		apiTime, err := time.Parse(layout, timestamp)
		if err == nil && c.source.Zone.ToLocalTime(apiTime).Sub(databaseTime.Time).Abs() > time.Second {
			return fmt.Errorf("engine_zone %s is wrong, or api belongs to another installation: "+
				"the time of instance %s is %s in the database and %s in the API",
				c.source.Zone, id, databaseTime.Format(time.DateTime), timestamp)
		}
	}
	return nil
}
