BEGIN TRANSACTION;
CREATE TABLE arrivals (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL
);
INSERT INTO "arrivals" VALUES(7,'{"type":"Message","place":{"team":"T000000001","channel":"C000000006","thread_ts":""},"user":"U000000004","ts":"1798906403.053250","text":"Is anyone there?","is_mention":true,"is_direct":false,"is_shared":false}');
CREATE TABLE inbox (
    seq INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    body TEXT NOT NULL
);
INSERT INTO "inbox" VALUES(1,'T000000001-C000000020','{"user":"U000000004","ts":"1798906403.034634","text":"And keep them short."}');
CREATE TABLE memos (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL
);
INSERT INTO "memos" VALUES(7,'{"type":"Note","account":{"team":"T000000001","user":"U000000004","day":"2027-01-02","run_id":"slack-T000000001-C000000020-1798906402","name":"The task"},"name":"slack.request","detail":{"channel":"C000000020","user":"U000000004","ts":"1798906403.034634"}}');
INSERT INTO "memos" VALUES(8,'{"type":"Note","account":{"team":"T000000001","user":"U000000004","day":"2027-01-02","run_id":"slack-T000000001-C000000006-1798906403.053250-router","name":"Slack router"},"name":"slack.request","detail":{"user":"U000000004","channel":"C000000006","ts":"1798906403.053250"}}');
CREATE TABLE migrations (version BIGINT PRIMARY KEY);
INSERT INTO "migrations" VALUES(1);
CREATE TABLE outbox (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    lane TEXT NOT NULL,
    name TEXT NOT NULL,
    body TEXT NOT NULL
);
INSERT INTO "outbox" VALUES(7,'T000000001-C000000009','progress-1','{"place":{"team":"T000000001","channel":"C000000009","thread_ts":""},"method":"chat.postMessage","arguments":{"text":"Progress","blocks":[{"type":"context","elements":[{"type":"plain_text","text":"Waiting for approval","emoji":false}]}]},"name":"progress-1","id":"437737b157864cd48ac68fc1b8bb6674","queued_at":1798906402.4770422,"otherwise":null,"gap_s":2,"tries":0}');
INSERT INTO "outbox" VALUES(12,'T000000001-C000000009','card-e49aca06-2e45-41ae-b0f2-423ebfb4b5b9','{"place":{"team":"T000000001","channel":"C000000009","thread_ts":""},"method":"chat.postMessage","arguments":{"text":"<@U000000004> Approval needed","blocks":[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"Run this command?","style":{"bold":true}}]}]},{"type":"rich_text","elements":[{"type":"rich_text_preformatted","elements":[{"type":"text","text":"sh -c ''echo b >> marks''"}]}]},{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"Requester: ","style":{"bold":true}},{"type":"user","user_id":"U000000004"},{"type":"text","text":"\nRepository: ","style":{"bold":true}},{"type":"text","text":"https://github.com/acme/shop"},{"type":"text","text":"\nDirectory: ","style":{"bold":true}},{"type":"text","text":"."},{"type":"text","text":"\nThe agent''s reason: ","style":{"bold":true}},{"type":"text","text":"none given"},{"type":"text","text":"\nWhy it asks: ","style":{"bold":true}},{"type":"text","text":"It is not among the programs that run without approval."},{"type":"text","text":"\nNetwork: ","style":{"bold":true}},{"type":"text","text":"none"},{"type":"text","text":"\nChanged since the last approval: ","style":{"bold":true}},{"type":"text","text":"marks"}]}]},{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"Waiting for "},{"type":"user","user_id":"U000000004"},{"type":"text","text":" "},{"type":"text","text":"until 2027-01-03 16:13 UTC."}]}]},{"type":"actions","elements":[{"type":"button","text":{"type":"plain_text","text":"Approve once","emoji":false},"action_id":"haltwire_approve","value":"e49aca06-2e45-41ae-b0f2-423ebfb4b5b9","style":"primary"},{"type":"button","text":{"type":"plain_text","text":"Deny","emoji":false},"action_id":"haltwire_deny","value":"e49aca06-2e45-41ae-b0f2-423ebfb4b5b9","style":"danger"}]}]},"name":"card-e49aca06-2e45-41ae-b0f2-423ebfb4b5b9","id":"e1b1a99d0866435f8a760da940b9ebd9","queued_at":1798906402.4773443,"otherwise":{"text":"An approval is needed, and Slack would not show it. An operator can review it with `haltwire approvals show e49aca06-2e45-41ae-b0f2-423ebfb4b5b9`."},"gap_s":0.0,"tries":1}');
INSERT INTO "outbox" VALUES(13,'T000000001-C000000009','agents.sessions.setStatus','{"place":{"team":"T000000001","channel":"C000000009","thread_ts":""},"method":"agents.sessions.setStatus","arguments":{"channel_id":"C000000009","status":"suspended"},"name":"agents.sessions.setStatus","id":"2361c2a7bd0545e487ffd4e0bab5cd95","queued_at":1798906402.477392,"otherwise":null,"gap_s":0,"tries":0}');
CREATE TABLE posted (
    lane TEXT NOT NULL,
    name TEXT NOT NULL,
    ts TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (lane, name)
);
INSERT INTO "posted" VALUES('T000000001-C000000006-1798906400.514356','answer-1798906400.514356','1798906401.049104',1.798906401060356617e+09);
INSERT INTO "posted" VALUES('T000000001-C000000009','progress-1','1798906401.254792',1.79890640125527048113e+09);
INSERT INTO "posted" VALUES('T000000001-C000000009','card-9b978288-e7d9-4c70-ae78-f792b7f93107','1798906401.757538',1.7989064018872408867e+09);
INSERT INTO "posted" VALUES('T000000001-C000000006-1798906402.493443','answer-1798906402.493443','1798906402.773475',1.7989064027793931961e+09);
CREATE TABLE requests (
    id TEXT PRIMARY KEY,
    at REAL NOT NULL,
    body TEXT NOT NULL
);
INSERT INTO "requests" VALUES('T000000001-C000000006-1798906400.514356',1.79890640099509429932e+09,'{"team":"T000000001","channel":"C000000006","thread_ts":"","said":{"user":"U000000004","ts":"1798906400.514356","text":"Fix the total"},"is_direct":false,"is_shared":false,"title":"The task","session_id":"T000000001-C000000009"}');
INSERT INTO "requests" VALUES('T000000001-C000000006-1798906402.493443',1.79890640270886087415e+09,'{"team":"T000000001","channel":"C000000006","thread_ts":"","said":{"user":"U000000004","ts":"1798906402.493443","text":"Write the notes"},"is_direct":false,"is_shared":false,"title":"The task","session_id":"T000000001-C000000020"}');
INSERT INTO "requests" VALUES('T000000001-C000000006-1798906403.053250',1.79890640306210374834e+09,'{"team":"T000000001","channel":"C000000006","thread_ts":"","said":{"user":"U000000004","ts":"1798906403.053250","text":"Is anyone there?"},"is_direct":false,"is_shared":false,"title":"","session_id":""}');
CREATE TABLE seen (
    id TEXT PRIMARY KEY,
    at REAL NOT NULL
);
INSERT INTO "seen" VALUES('Ev000000007',1.79890640051986098286e+09);
INSERT INTO "seen" VALUES('T000000001-C000000006-1798906400.514356',1.79890640051988148686e+09);
INSERT INTO "seen" VALUES('Ev000000010',1.79890640102389550206e+09);
INSERT INTO "seen" VALUES('T000000001-C000000009-1798906400.991543',1.7989064010239033699e+09);
INSERT INTO "seen" VALUES('Ev000000018',1.79890640249410223953e+09);
INSERT INTO "seen" VALUES('T000000001-C000000006-1798906402.493443',1.79890640249411296837e+09);
INSERT INTO "seen" VALUES('Ev000000021',1.79890640274751138685e+09);
INSERT INTO "seen" VALUES('T000000001-C000000020-1798906402.704391',1.79890640274752092358e+09);
INSERT INTO "seen" VALUES('Ev000000024',1.79890640303545379635e+09);
INSERT INTO "seen" VALUES('T000000001-C000000020-1798906403.034634',1.79890640303546333307e+09);
INSERT INTO "seen" VALUES('Ev000000025',1.79890640305385923389e+09);
INSERT INTO "seen" VALUES('T000000001-C000000006-1798906403.053250',1.79890640305386638637e+09);
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    team TEXT NOT NULL,
    state TEXT NOT NULL,
    active_at REAL NOT NULL,
    body TEXT NOT NULL
);
INSERT INTO "sessions" VALUES('T000000001-C000000009','T000000001','busy',1.79890640247740364078e+09,'{"place":{"team":"T000000001","channel":"C000000009","thread_ts":""},"request":{"team":"T000000001","channel":"C000000006","thread_ts":"","said":{"user":"U000000004","ts":"1798906400.514356","text":"Fix the total"},"is_direct":false,"is_shared":false,"title":"The task","session_id":"T000000001-C000000009"},"account":{"team":"T000000001","user":"U000000004","day":"2027-01-02","run_id":"slack-T000000001-C000000009-1798906400","name":"The task"},"title":"The task","created_at":1798906400.9949698,"active_at":1798906402.4774036,"state":"busy","turns":1,"turn":{"speakers":["U000000004"],"ts":"1798906400.514356","steps":1,"call_started":false,"card":{"approval_id":"e49aca06-2e45-41ae-b0f2-423ebfb4b5b9","facts":{"command":"sh -c ''echo b >> marks''","argv":["sh","-c","echo b >> marks"],"directory":".","repository":"https://github.com/acme/shop","network":false,"class":"ask","tree":"da246484d47af565b05be5085483f90c68d1510f","call":4},"question":{"title":"Run this command?","subject":"sh -c ''echo b >> marks''","particulars":{"Directory":".","The agent''s reason":"none given","Why it asks":"It is not among the programs that run without approval.","Network":"none","Changed since the last approval":"marks"},"standing_key":"","is_command":true},"expires_at":1798992802.467401,"votes":[],"is_decided":false,"is_closed":false},"is_last":false,"has_progress":true},"repository":"https://github.com/acme/shop","approved_tree":"75d7ddf174d23ad935000245a8c5169b16347b84","display":{"status":"suspended","chips":[],"spend":"$0.01 of $5.00","diff_digest":"","commands":[],"plan":"","canvas_id":"","is_plan_attached":false,"views":{}},"notes":[],"standing":[],"comments_read":[],"warned":[],"closings":0,"is_muted":false,"is_archived":false}');
INSERT INTO "sessions" VALUES('T000000001-C000000020','T000000001','busy',1.79890640304764842989e+09,'{"place":{"team":"T000000001","channel":"C000000020","thread_ts":""},"request":{"team":"T000000001","channel":"C000000006","thread_ts":"","said":{"user":"U000000004","ts":"1798906402.493443","text":"Write the notes"},"is_direct":false,"is_shared":false,"title":"The task","session_id":"T000000001-C000000020"},"account":{"team":"T000000001","user":"U000000004","day":"2027-01-02","run_id":"slack-T000000001-C000000020-1798906402","name":"The task"},"title":"The task","created_at":1798906402.7047808,"active_at":1798906403.0476484,"state":"busy","turns":1,"turn":{"speakers":["U000000004"],"ts":"1798906402.493443","steps":0,"call_started":false,"card":null,"is_last":false,"has_progress":false},"repository":"","approved_tree":"","display":{"status":"processing","chips":[],"spend":"$0.00 of $5.00","diff_digest":"","commands":[],"plan":"","canvas_id":"","is_plan_attached":false,"views":{}},"notes":[],"standing":[],"comments_read":[],"warned":[],"closings":0,"is_muted":false,"is_archived":false}');
CREATE TABLE transcripts (
    seq INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    body TEXT NOT NULL
);
INSERT INTO "transcripts" VALUES(1,'T000000001-C000000009','{"type":"Prompt","text":"{\"from\":\"U000000004\",\"text\":\"Fix the total\"}"}');
INSERT INTO "transcripts" VALUES(2,'T000000001-C000000009','{"type":"Reply","calls":[{"id":"toolu_reply_2_1","tool":"clone_repo","arguments":{"repo_url":"https://github.com/acme/shop"}},{"id":"toolu_reply_2_2","tool":"run_command","arguments":{"command":"sh -c ''echo a >> marks''"}},{"id":"toolu_reply_2_3","tool":"run_command","arguments":{"command":"sh -c ''echo b >> marks''"}}]}');
INSERT INTO "transcripts" VALUES(3,'T000000001-C000000009','{"type":"Result","call_id":"toolu_reply_2_1","tool":"clone_repo","text":"Cloned acme/shop on main, at fbbf8203823d."}');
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
