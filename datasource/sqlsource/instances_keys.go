package sqlsource

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// FindInstancesByKey implements datasource.KeyReader. It reports troubled instances as running.
func (s *Source) FindInstancesByKey(
	ctx context.Context, keys datasource.KeyMatch, window datasource.Window,
) (map[string][]datasource.Instance, error) {
	instancesByKey := map[string][]datasource.Instance{}
	for relationIndex, relation := range s.Mapping.Instances {
		key, err := relation.findKey(keys.Field, relationIndex == 0)
		if err != nil {
			return nil, err
		}
		inWindow := Always
		if relation.Started.Expr != "" {
			inWindow = s.matchWindow(relation.Started, window)
		}
		if key.From != "" {
			relation.From += " JOIN " + key.From + " ON " + key.Owner + " = " + relation.ID.Expr
		}
		findInstances := s.findByWholeKey
		if key.Split != nil {
			findInstances = s.findBySplitKey
		}
		if err := findInstances(ctx, relation, key, keys.Values, inWindow, instancesByKey); err != nil {
			return nil, err
		}
	}
	return instancesByKey, nil
}

func (s *Source) findByWholeKey(
	ctx context.Context, relation Instances, key BusinessKey, values []string, inWindow sqldb.SQL,
	instancesByKey map[string][]datasource.Instance,
) error {
	for _, keyValue := range key.Values {
		for chunk := range slices.Chunk(values, sqldb.MaxIn) {
			query := s.selectInstances(relation, And(inWindow, keyValue.MatchAny(s.db, chunk...)),
				s.castText(keyValue.Expr))
			err := s.db.Read(ctx, query, func(row sqldb.Row) error {
				var matchedKey string
				instance, err := s.scanInstance(extraColumnScanner{row, appendTexts(nil, &matchedKey)},
					&cursorPosition{})
				isSameInstance := func(other datasource.Instance) bool { return other.ID == instance.ID }
				if len(key.Values) == 1 || !slices.ContainsFunc(instancesByKey[matchedKey], isSameInstance) {
					instancesByKey[matchedKey] = append(instancesByKey[matchedKey], instance)
				}
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// findBySplitKey reads every stored text in the window once, since a substring search can use no index.
func (s *Source) findBySplitKey(
	ctx context.Context, relation Instances, key BusinessKey, values []string, inWindow sqldb.SQL,
	instancesByKey map[string][]datasource.Instance,
) error {
	values = slices.Sorted(slices.Values(values))
	return s.db.Read(ctx, s.selectInstances(relation, inWindow, key.Values[0].Expr), func(row sqldb.Row) error {
		var storedKey string
		instance, err := s.scanInstance(extraColumnScanner{row, appendTexts(nil, &storedKey)}, &cursorPosition{})
		for _, keyValue := range key.Split(storedKey) {
			_, isRequested := slices.BinarySearch(values, keyValue)
			if isRequested && !slices.Contains(instancesByKey[keyValue], instance) {
				instancesByKey[keyValue] = append(instancesByKey[keyValue], instance)
			}
		}
		return err
	})
}

// findKey looks up a business key by name; "" selects the first. An unknown name is an error only if isRequired.
func (r Instances) findKey(name string, isRequired bool) (BusinessKey, error) {
	var names []string
	for _, key := range r.Keys {
		if name == "" || key.Name == name {
			return key, nil
		}
		names = append(names, key.Name)
	}
	if !isRequired {
		return BusinessKey{}, nil
	}
	message := fmt.Sprintf("this engine's instances have no key %q: choose from %s", name, strings.Join(names, ", "))
	return BusinessKey{}, datasource.UnsupportedError(message)
}

func (s *Source) matchKey(relation Instances, key BusinessKey, values []string) sqldb.SQL {
	var conditions []sqldb.SQL
	for _, keyValue := range key.Values {
		conditions = append(conditions, keyValue.MatchAny(s.db, values...))
	}
	condition := Or(conditions...)
	if key.From == "" || condition == Never {
		return condition
	}
	return relation.ID.Expr + " IN (SELECT " + key.Owner + " FROM " + key.From + " WHERE " + condition + ")"
}
