CREATE TABLE audit_log_b (alid blob PRIMARY KEY, event_time text, audit_event integer, piid blob, top_level_piid blob, parent_piid blob, process_templ_name text, valid_from text, atid blob, activity_name text, activity_kind integer, control_link_name text, principal text, variable_name text, variable_data blob, exception_text text, description text, corr_set_info text);
INSERT INTO audit_log_b (alid, event_time, audit_event, piid, top_level_piid, process_templ_name, variable_data) VALUES
  (X'90010000000000000000000000000001', '2026-11-01 09:00:00.250', 21000, X'90030000000000000000000000000001', X'90030000000000000000000000000001', 'Claim', X'00ff'),
  (X'90010000000000000000000000000002', '2026-11-02 09:00:00.250', 21004, X'90030000000000000000000000000001', X'90030000000000000000000000000001', 'Claim', NULL),
  (X'90010000000000000000000000000003', '2026-11-03 09:00:00.250', 21000, X'90030000000000000000000000000002', X'90030000000000000000000000000002', 'Claim', NULL);
