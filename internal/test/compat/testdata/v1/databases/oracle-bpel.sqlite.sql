CREATE TABLE domain (domain_ref integer, domain_id varchar(50), deleted integer, PRIMARY KEY (domain_ref));
CREATE TABLE cube_instance (cikey integer, state integer, creation_date text, modify_date text, conversation_id varchar(100), root_id varchar(100), parent_id varchar(100), creator varchar(100), domain_ref integer, process_id varchar(100), revision_tag varchar(50), title varchar(50), status varchar(100), PRIMARY KEY (cikey));
CREATE TABLE ci_indexes (cikey integer, index_1 varchar(100), index_2 varchar(100), index_3 varchar(100), index_4 varchar(100), index_5 varchar(100), index_6 varchar(100), PRIMARY KEY (cikey));
CREATE TABLE invoke_message (message_guid varchar(50), conv_id varchar(256), operation_name varchar(128), receive_date text, state integer, domain_ref integer, process_id varchar(100), revision_tag varchar(50), PRIMARY KEY (message_guid));
CREATE TABLE dlv_message (message_guid varchar(50), conv_id varchar(256), operation_name varchar(128), receive_date text, state integer, domain_ref integer, process_id varchar(100), revision_tag varchar(50), res_subscriber varchar(128), PRIMARY KEY (message_guid));
CREATE TABLE dlv_subscription (subscriber_id varchar(128), cikey integer, conv_id varchar(256), operation_name varchar(128), subscription_date text, state integer, domain_ref integer, process_id varchar(100), revision_tag varchar(50), PRIMARY KEY (subscriber_id));
CREATE TABLE work_item (cikey integer, node_id varchar(15), scope_id varchar(15), count_id integer, state integer, execution_type integer, label varchar(50), creation_date text, modify_date text, exp_date text, domain_ref integer, PRIMARY KEY (cikey, node_id, scope_id, count_id));
CREATE TABLE wi_exception (cikey integer, node_id varchar(15), scope_id varchar(15), count_id integer, retry_count integer, retry_date text, message varchar(2000));
CREATE TABLE xml_document (dockey varchar(200), bin blob, PRIMARY KEY (dockey));
CREATE TABLE document_dlv_msg_ref (message_guid varchar(50), part_name varchar(50), dockey varchar(200), PRIMARY KEY (message_guid, dockey));
CREATE TABLE wftask (taskid varchar(64), tasknumber integer, version integer, state varchar(100), outcome varchar(100), title varchar(500), instanceid varchar(200), taskgroupid varchar(64), assigneeusers varchar(2000), assigneegroups varchar(2000), createddate text, updateddate text, enddate text, expirationdate text, domainid varchar(100), processid varchar(100), processname varchar(100), PRIMARY KEY (taskid));
CREATE TABLE wftaskhistory (taskid varchar(64), version integer, state varchar(100), updatedby varchar(100), updateddate text, PRIMARY KEY (taskid, version), FOREIGN KEY (taskid) REFERENCES wftask (taskid) ON DELETE CASCADE);
CREATE TABLE wfassignee (taskid varchar(64), version integer, assignee varchar(200), PRIMARY KEY (taskid, version, assignee), FOREIGN KEY (taskid) REFERENCES wftask (taskid) ON DELETE CASCADE);
CREATE TABLE wfattachment (taskid varchar(64), version integer, name varchar(128), content blob, PRIMARY KEY (taskid, version, name), FOREIGN KEY (taskid) REFERENCES wftask (taskid) ON DELETE CASCADE);
CREATE TABLE wfcomments (taskid varchar(64), version integer, updatedby varchar(64), commentdate text, wfcomment varchar(2000), PRIMARY KEY (taskid, version), FOREIGN KEY (taskid) REFERENCES wftask (taskid) ON DELETE CASCADE);
CREATE TABLE wfmessageattribute (taskid varchar(64), name varchar(100), stringvalue varchar(2000), blobvalue blob, PRIMARY KEY (taskid, name), FOREIGN KEY (taskid) REFERENCES wftask (taskid) ON DELETE CASCADE);
CREATE TABLE wfnotification (taskid varchar(64), action varchar(100), message text, PRIMARY KEY (taskid, action), FOREIGN KEY (taskid) REFERENCES wftask (taskid) ON DELETE CASCADE);
CREATE TABLE wfroutingslip (taskid varchar(64), routingslip blob, PRIMARY KEY (taskid), FOREIGN KEY (taskid) REFERENCES wftask (taskid) ON DELETE CASCADE);
CREATE TABLE wftasktimer (taskid varchar(64), jobname varchar(100), jobdate text, PRIMARY KEY (taskid, jobname), FOREIGN KEY (taskid) REFERENCES wftask (taskid) ON DELETE CASCADE);
CREATE TABLE wfnotificationmessages (taskid varchar(64), taskversion integer, message text, PRIMARY KEY (taskid, taskversion));
CREATE TABLE wftaskmetadata (id varchar(200), name varchar(200), description varchar(2000), PRIMARY KEY (id));
CREATE TABLE wfuservacation (userid varchar(200), startdate text, enddate text, PRIMARY KEY (userid));
CREATE INDEX cube_instance_i1 ON cube_instance (domain_ref, process_id, revision_tag, state);
CREATE INDEX ci_indexes_i1 ON ci_indexes (index_1);
CREATE INDEX ci_indexes_i2 ON ci_indexes (index_2);
CREATE INDEX ci_indexes_i3 ON ci_indexes (index_3);
CREATE INDEX ci_indexes_i4 ON ci_indexes (index_4);
CREATE INDEX ci_indexes_i5 ON ci_indexes (index_5);
CREATE INDEX ci_indexes_i6 ON ci_indexes (index_6);
CREATE INDEX dlv_message_i1 ON dlv_message (conv_id, operation_name);
CREATE INDEX dlv_subscription_i1 ON dlv_subscription (cikey);
CREATE INDEX dlv_subscription_i2 ON dlv_subscription (conv_id);
CREATE INDEX dlv_subscription_i3 ON dlv_subscription (process_id, operation_name);
CREATE INDEX work_item_i1 ON work_item (exp_date);
CREATE INDEX work_item_i2 ON work_item (modify_date);
CREATE INDEX wi_exception_i1 ON wi_exception (cikey, node_id, scope_id, count_id);
CREATE INDEX wftask_i1 ON wftask (instanceid);
CREATE INDEX wftask_i2 ON wftask (state);
CREATE INDEX wftask_i3 ON wftask (tasknumber);
CREATE INDEX wftask_i4 ON wftask (taskgroupid);
CREATE INDEX wftask_i5 ON wftask (domainid);
INSERT INTO domain VALUES (0, 'shop', 0), (1, 'finance', 0);
INSERT INTO cube_instance (cikey, state, creation_date, modify_date, root_id, domain_ref, process_id, revision_tag) VALUES
  (1, 5, '2026-11-01 09:00:00', '2026-11-01 10:00:00', '1', 0, 'Refund', '1.0'),
  (2, 1, '2026-11-02 09:00:00', '2026-11-02 09:00:01', '2', 1, 'Credit', '1.0');
INSERT INTO invoke_message VALUES
  ('m1', 'c1', 'initiate', '2026-11-03 09:00:01', 0, 0, 'Order', '1.0'),
  ('m2', 'c2', 'initiate', '2026-11-03 09:00:02', 0, 0, 'Order', '1.0'),
  ('m3', 'c3', 'initiate', '2026-11-03 09:00:03', 0, 0, 'Order', '1.0'),
  ('m4', 'c4', 'initiate', '2026-11-03 09:00:04', 0, 0, 'Order', '1.0'),
  ('m5', 'c5', 'initiate', '2026-11-03 09:00:05', 0, 0, 'Order', '1.0'),
  ('m6', 'c6', 'initiate', '2026-11-03 09:00:06', 0, 0, 'Order', '1.0');
INSERT INTO wftask (taskid, tasknumber, version, state, outcome, title, instanceid, taskgroupid, createddate, updateddate, enddate, domainid, processid, processname) VALUES
  ('t1', 1, 2, NULL, 'APPROVE', 'Müller''s refund, 返金', '1', NULL, '2026-11-01 09:00:00.123456', '2026-11-01 10:00:00', '2026-11-01 10:00:00', 'shop', 'Refund', 'Refund'),
  ('t2', 2, 2, NULL, 'APPROVE', '', '1', 't1', '2026-11-01 09:00:01', '2026-11-01 09:30:00', '2026-11-01 09:30:00', 'shop', 'Refund', 'Refund'),
  ('t3', 3, 1, 'ASSIGNED', NULL, 'Orphaned', '99', NULL, '2026-11-01 11:00:00', '2026-11-01 11:00:00', NULL, 'shop', 'Refund', 'Refund'),
  ('t4', 4, 1, 'ASSIGNED', NULL, 'NULL', '2', NULL, '2026-11-02 09:00:01', '2026-11-02 09:00:01', NULL, 'finance', 'Credit', 'Credit');
INSERT INTO wftaskhistory VALUES ('t1', 1, 'ASSIGNED', 'anna', '2026-11-01 09:00:00.5'), ('t3', 1, 'ASSIGNED', NULL, NULL);
INSERT INTO wfassignee VALUES ('t1', 1, 'anna'), ('t4', 1, 'bob');
INSERT INTO wfattachment VALUES ('t1', 1, 'scan.bin', X'00ff0a5c27'), ('t2', 1, 'empty.bin', X''), ('t4', 1, 'null.bin', NULL);
INSERT INTO wfcomments VALUES ('t1', 1, 'anna', '2026-11-01 09:10:00', 'line 1
line 2	tab \ backslash \N');
INSERT INTO wfnotificationmessages VALUES ('t1', 1, 'no foreign key');
