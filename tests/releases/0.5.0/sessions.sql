BEGIN TRANSACTION;
CREATE TABLE arrivals (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL
);
INSERT INTO "arrivals" VALUES(7,'{"type":"Message","place":{"team":"T000000001","channel":"C000000006","thread_ts":""},"user":"U000000004","ts":"1798951419.192946","text":"Is anyone there?","is_mention":true,"is_direct":false,"is_shared":false}');
CREATE TABLE days (
    id TEXT PRIMARY KEY,
    day TEXT NOT NULL,
    body TEXT NOT NULL
);
INSERT INTO "days" VALUES('slack-2027-01-03-T000000001','2027-01-03','{"team":"T000000001","user":"U000000004","day":"2027-01-03","run_id":"slack-2027-01-03-T000000001","name":"Slack workspace''s day","earlier":[]}');
INSERT INTO "days" VALUES('slack-2027-01-03-T000000001-U000000004','2027-01-03','{"team":"T000000001","user":"U000000004","day":"2027-01-03","run_id":"slack-2027-01-03-T000000001-U000000004","name":"Slack user''s day","earlier":[]}');
CREATE TABLE inbox (
    seq INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    body TEXT NOT NULL
);
INSERT INTO "inbox" VALUES(1,'T000000001-C000000020','{"user":"U000000004","ts":"1798951419.188097","text":"And keep them short."}');
CREATE TABLE memos (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL
);
INSERT INTO "memos" VALUES(7,'{"type":"Note","account":{"team":"T000000001","user":"U000000004","day":"2027-01-03","run_id":"slack-T000000001-C000000020-1798951419","name":"The task","earlier":[]},"name":"slack.request","detail":{"channel":"C000000020","user":"U000000004","ts":"1798951419.188097"}}');
INSERT INTO "memos" VALUES(8,'{"type":"Note","account":{"team":"T000000001","user":"U000000004","day":"2027-01-03","run_id":"slack-T000000001-C000000006-1798951419.192946-router-2027-01-03","name":"Slack router","earlier":[]},"name":"slack.request","detail":{"user":"U000000004","channel":"C000000006","ts":"1798951419.192946"}}');
CREATE TABLE migrations (version BIGINT PRIMARY KEY);
INSERT INTO "migrations" VALUES(1);
INSERT INTO "migrations" VALUES(2);
CREATE TABLE outbox (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    lane TEXT NOT NULL,
    name TEXT NOT NULL,
    body TEXT NOT NULL
);
INSERT INTO "outbox" VALUES(7,'T000000001-C000000009','progress-1','{"place":{"team":"T000000001","channel":"C000000009","thread_ts":""},"method":"chat.postMessage","arguments":{"text":"Progress","blocks":[{"type":"context","elements":[{"type":"plain_text","text":"Waiting for approval","emoji":false}]}]},"name":"progress-1","id":"02cca75d0a20442eb15e93f5690e3dc7","queued_at":1798951419.0505328,"otherwise":null,"gap_s":2,"tries":0}');
INSERT INTO "outbox" VALUES(12,'T000000001-C000000009','card-c80acc2f-35d4-44f3-bde7-687b70a5f8e2','{"place":{"team":"T000000001","channel":"C000000009","thread_ts":""},"method":"chat.postMessage","arguments":{"text":"<@U000000004> Approval needed","blocks":[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"Run this command?","style":{"bold":true}}]}]},{"type":"rich_text","elements":[{"type":"rich_text_preformatted","elements":[{"type":"text","text":"sh -c ''echo b >> marks''"}]}]},{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"Requester: ","style":{"bold":true}},{"type":"user","user_id":"U000000004"},{"type":"text","text":"\nRepository: ","style":{"bold":true}},{"type":"text","text":"https://github.com/acme/shop"},{"type":"text","text":"\nDirectory: ","style":{"bold":true}},{"type":"text","text":"."},{"type":"text","text":"\nThe agent''s reason: ","style":{"bold":true}},{"type":"text","text":"none given"},{"type":"text","text":"\nWhy it asks: ","style":{"bold":true}},{"type":"text","text":"It is not among the programs that run without approval."},{"type":"text","text":"\nNetwork: ","style":{"bold":true}},{"type":"text","text":"none"},{"type":"text","text":"\nChanged since the last approval: ","style":{"bold":true}},{"type":"text","text":"marks"}]}]},{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"Waiting for "},{"type":"user","user_id":"U000000004"},{"type":"text","text":" "},{"type":"text","text":"until 2027-01-04 04:43 UTC."}]}]},{"type":"actions","elements":[{"type":"button","text":{"type":"plain_text","text":"Approve once","emoji":false},"action_id":"haltwire_approve","value":"c80acc2f-35d4-44f3-bde7-687b70a5f8e2","style":"primary"},{"type":"button","text":{"type":"plain_text","text":"Deny","emoji":false},"action_id":"haltwire_deny","value":"c80acc2f-35d4-44f3-bde7-687b70a5f8e2","style":"danger"}]}]},"name":"card-c80acc2f-35d4-44f3-bde7-687b70a5f8e2","id":"2415e5ddf31a496181691adcc901bea7","queued_at":1798951419.050962,"otherwise":{"text":"An approval is needed, and Slack would not show it. An operator can review it with `haltwire approvals show c80acc2f-35d4-44f3-bde7-687b70a5f8e2`."},"gap_s":0.0,"tries":1}');
INSERT INTO "outbox" VALUES(13,'T000000001-C000000009','agents.sessions.setStatus','{"place":{"team":"T000000001","channel":"C000000009","thread_ts":""},"method":"agents.sessions.setStatus","arguments":{"channel_id":"C000000009","status":"suspended"},"name":"agents.sessions.setStatus","id":"c403c9ea61294ec3aa321b28adcb7137","queued_at":1798951419.0510402,"otherwise":null,"gap_s":0,"tries":0}');
CREATE TABLE posted (
    lane TEXT NOT NULL,
    name TEXT NOT NULL,
    ts TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (lane, name)
);
INSERT INTO "posted" VALUES('T000000001-C000000006-1798951418.351116','answer-1798951418.351116','1798951418.578600',1.79895141858018779755e+09);
INSERT INTO "posted" VALUES('T000000001-C000000009','progress-1','1798951418.646831',1.79895141864742803576e+09);
INSERT INTO "posted" VALUES('T000000001-C000000009','card-2e40631e-6977-4259-81eb-36f4f90ee0e0','1798951418.812797',1.79895141884976649286e+09);
INSERT INTO "posted" VALUES('T000000001-C000000006-1798951419.054932','answer-1798951419.054932','1798951419.114664',1.79895141911530470849e+09);
CREATE TABLE requests (
    id TEXT PRIMARY KEY,
    at REAL NOT NULL,
    body TEXT NOT NULL
);
INSERT INTO "requests" VALUES('T000000001-C000000006-1798951418.351116',1.79895141856419706343e+09,'{"team":"T000000001","channel":"C000000006","thread_ts":"","said":{"user":"U000000004","ts":"1798951418.351116","text":"Fix the total"},"is_direct":false,"is_shared":false,"title":"The task","session_id":"T000000001-C000000009"}');
INSERT INTO "requests" VALUES('T000000001-C000000006-1798951419.054932',1.7989514191023802757e+09,'{"team":"T000000001","channel":"C000000006","thread_ts":"","said":{"user":"U000000004","ts":"1798951419.054932","text":"Write the notes"},"is_direct":false,"is_shared":false,"title":"The task","session_id":"T000000001-C000000020"}');
INSERT INTO "requests" VALUES('T000000001-C000000006-1798951419.192946',1798951419.19526,'{"team":"T000000001","channel":"C000000006","thread_ts":"","said":{"user":"U000000004","ts":"1798951419.192946","text":"Is anyone there?"},"is_direct":false,"is_shared":false,"title":"","session_id":""}');
CREATE TABLE seen (
    id TEXT PRIMARY KEY,
    at REAL NOT NULL
);
INSERT INTO "seen" VALUES('Ev000000007',1.79895141835267400741e+09);
INSERT INTO "seen" VALUES('T000000001-C000000006-1798951418.351116',1.79895141835271811479e+09);
INSERT INTO "seen" VALUES('Ev000000010',1.79895141857268166547e+09);
INSERT INTO "seen" VALUES('T000000001-C000000009-1798951418.563086',1.79895141857269620895e+09);
INSERT INTO "seen" VALUES('Ev000000018',1.7989514190566470623e+09);
INSERT INTO "seen" VALUES('T000000001-C000000006-1798951419.054932',1.79895141905666732786e+09);
INSERT INTO "seen" VALUES('Ev000000021',1.79895141911032748222e+09);
INSERT INTO "seen" VALUES('T000000001-C000000020-1798951419.101594',1.79895141911034131057e+09);
INSERT INTO "seen" VALUES('Ev000000024',1.79895141918933176988e+09);
INSERT INTO "seen" VALUES('T000000001-C000000020-1798951419.188097',1.79895141918934917449e+09);
INSERT INTO "seen" VALUES('Ev000000025',1.79895141919394063951e+09);
INSERT INTO "seen" VALUES('T000000001-C000000006-1798951419.192946',1.79895141919395470616e+09);
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    team TEXT NOT NULL,
    state TEXT NOT NULL,
    active_at REAL NOT NULL,
    body TEXT NOT NULL
);
INSERT INTO "sessions" VALUES('T000000001-C000000009','T000000001','busy',1.79895141905105924607e+09,'{"place":{"team":"T000000001","channel":"C000000009","thread_ts":""},"request":{"team":"T000000001","channel":"C000000006","thread_ts":"","said":{"user":"U000000004","ts":"1798951418.351116","text":"Fix the total"},"is_direct":false,"is_shared":false,"title":"The task","session_id":"T000000001-C000000009"},"account":{"team":"T000000001","user":"U000000004","day":"2027-01-03","run_id":"slack-T000000001-C000000009-1798951418","name":"The task","earlier":[]},"title":"The task","created_at":1798951418.5640016,"active_at":1798951419.0510592,"state":"busy","turns":1,"turn":{"speakers":["U000000004"],"ts":"1798951418.351116","steps":1,"call_started":false,"card":{"approval_id":"c80acc2f-35d4-44f3-bde7-687b70a5f8e2","facts":{"command":"sh -c ''echo b >> marks''","argv":["sh","-c","echo b >> marks"],"directory":".","repository":"https://github.com/acme/shop","network":false,"class":"ask","tree":"da246484d47af565b05be5085483f90c68d1510f","call":4},"question":{"title":"Run this command?","subject":"sh -c ''echo b >> marks''","particulars":{"Directory":".","The agent''s reason":"none given","Why it asks":"It is not among the programs that run without approval.","Network":"none","Changed since the last approval":"marks"},"standing_key":"","is_command":true},"expires_at":1799037819.04793,"votes":[],"is_decided":false,"is_closed":false},"grants":[],"is_last":false,"has_progress":true},"repository":"https://github.com/acme/shop","earlier_repositories":[],"approved_tree":"75d7ddf174d23ad935000245a8c5169b16347b84","display":{"status":"suspended","chips":[],"spend":"$0.01 of $5.00","diff_digest":"","commands":[],"plan":"","canvas_id":"","is_plan_attached":false,"views":{}},"notes":[],"standing":[],"comments_read":[],"warned":[],"stopped_ts":"","closings":0,"is_muted":false,"is_archived":false}');
INSERT INTO "sessions" VALUES('T000000001-C000000020','T000000001','busy',1.79895141919065332412e+09,'{"place":{"team":"T000000001","channel":"C000000020","thread_ts":""},"request":{"team":"T000000001","channel":"C000000006","thread_ts":"","said":{"user":"U000000004","ts":"1798951419.054932","text":"Write the notes"},"is_direct":false,"is_shared":false,"title":"The task","session_id":"T000000001-C000000020"},"account":{"team":"T000000001","user":"U000000004","day":"2027-01-03","run_id":"slack-T000000001-C000000020-1798951419","name":"The task","earlier":[]},"title":"The task","created_at":1798951419.1022282,"active_at":1798951419.1906533,"state":"busy","turns":1,"turn":{"speakers":["U000000004"],"ts":"1798951419.054932","steps":0,"call_started":false,"card":null,"grants":[],"is_last":false,"has_progress":false},"repository":"","earlier_repositories":[],"approved_tree":"","display":{"status":"processing","chips":[],"spend":"$0.00 of $5.00","diff_digest":"","commands":[],"plan":"","canvas_id":"","is_plan_attached":false,"views":{}},"notes":[],"standing":[],"comments_read":[],"warned":[],"stopped_ts":"","closings":0,"is_muted":false,"is_archived":false}');
CREATE TABLE transcripts (
    seq INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    body TEXT NOT NULL
);
INSERT INTO "transcripts" VALUES(1,'T000000001-C000000009','{"type":"Prompt","text":"{\"from\":\"U000000004\",\"text\":\"Fix the total\"}"}');
INSERT INTO "transcripts" VALUES(2,'T000000001-C000000009','{"type":"Reply","calls":[{"id":"toolu_reply_2_1","tool":"clone_repo","arguments":{"repo_url":"https://github.com/acme/shop"}},{"id":"toolu_reply_2_2","tool":"run_command","arguments":{"command":"sh -c ''echo a >> marks''"}},{"id":"toolu_reply_2_3","tool":"run_command","arguments":{"command":"sh -c ''echo b >> marks''"}}]}');
INSERT INTO "transcripts" VALUES(3,'T000000001-C000000009','{"type":"Result","call_id":"toolu_reply_2_1","tool":"clone_repo","text":"Cloned acme/shop on main, at 8e8d8b05ae7e."}');
INSERT INTO "transcripts" VALUES(4,'T000000001-C000000009','{"type":"Result","call_id":"toolu_reply_2_2","tool":"run_command","text":"Exit code 0."}');
INSERT INTO "transcripts" VALUES(5,'T000000001-C000000020','{"type":"Prompt","text":"{\"from\":\"U000000004\",\"text\":\"Write the notes\"}"}');
CREATE INDEX sessions_by_state ON sessions (state, active_at);
CREATE INDEX transcripts_by_session ON transcripts (session_id, seq);
CREATE INDEX inbox_by_session ON inbox (session_id, seq);
CREATE INDEX seen_by_age ON seen (at);
CREATE INDEX requests_by_age ON requests (at);
CREATE INDEX outbox_by_lane ON outbox (lane, seq);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('arrivals',7);
INSERT INTO "sqlite_sequence" VALUES('memos',8);
INSERT INTO "sqlite_sequence" VALUES('outbox',17);
COMMIT;
