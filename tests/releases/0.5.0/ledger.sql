BEGIN TRANSACTION;
CREATE TABLE activities (
    id           TEXT PRIMARY KEY,
    run_id       TEXT NOT NULL,
    expires_us   BIGINT NOT NULL,
    started_us   BIGINT NOT NULL,
    ended_us     BIGINT NOT NULL,
    step         BIGINT NOT NULL,
    model        TEXT NOT NULL,
    call_json    TEXT NOT NULL,
    approval_ids TEXT NOT NULL,
    barred       TEXT NOT NULL
);
INSERT INTO "activities" VALUES('419839212db4a67019e435d9b94a9dc40383471b55320c8b29f8dbec9c273b16','8c0d79ce-b405-501d-83f6-7c1251da681b',1799037802465651,1798951402465651,1798951402469110,0,'','{"call_id":"e19a5f50-32ef-4c9e-8069-7a0a8566cb2b","digest":"86e93495e02ef7a966d0851e07873420f41970aa53b10dd6502e45d4c3078526","side_effect":"","arguments":{},"is_expected":false}','','');
INSERT INTO "activities" VALUES('e7f1d709a267bd99a8c835e3a3fd8f07cba430ca6b31f6ab53bcfd3c28650828','98b4fe30-5afa-574b-bae9-5066e81e1bb5',1799037802479203,1798951402479203,0,0,'','{"call_id":"10aa8a58-b399-44da-811f-c361d41cfa0f","digest":"0009e5a5579dad260d8ac9620654072a20a95504c29a13a8ecccaa5ff431ec24","side_effect":"","arguments":{},"is_expected":false}','','');
CREATE TABLE approvals (
    id           TEXT PRIMARY KEY,
    run_id       TEXT NOT NULL,
    key          TEXT NOT NULL,
    digest       TEXT NOT NULL,
    call_json    TEXT NOT NULL,
    state        TEXT NOT NULL,
    created_us   BIGINT NOT NULL,
    expires_us   BIGINT NOT NULL,
    asked_by     TEXT NOT NULL,
    askers       BIGINT NOT NULL,
    decided_by   TEXT NOT NULL,
    on_behalf_of TEXT NOT NULL,
    reason       TEXT NOT NULL,
    decided_us   BIGINT NOT NULL,
    used_us      BIGINT NOT NULL
);
INSERT INTO "approvals" VALUES('8710c16d-1bbb-457e-8043-fe3be9a596d0','f8005c87-91ee-49d5-aa86-41156fbb232f','ada','7e6d6c592b72beaf50299e7d928d6ccfe953c9d2d50f3ea3ca7d51f36e3b8032','{"id":"8710c16d-1bbb-457e-8043-fe3be9a596d0","step":0,"tool":"deploy","status":"pending","side_effect":"write","arguments":{"to":"approve"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','approved',1798951402339615,1799037802342497,'ada',1,'operator','','Planned.',1798951402342497,1798951402344750);
INSERT INTO "approvals" VALUES('c16e4fab-d1b3-446c-b3b0-b40e9f56effd','f8005c87-91ee-49d5-aa86-41156fbb232f','ada','82e499ecef1444269f6fc8dee45bc027a0e5efdd5045ce6e9d2cf286165cca7f','{"id":"c16e4fab-d1b3-446c-b3b0-b40e9f56effd","step":0,"tool":"deploy","status":"pending","side_effect":"write","arguments":{"to":"deny"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','denied',1798951402346379,1799037802346379,'ada',1,'operator','','Planned.',1798951402348660,0);
INSERT INTO "approvals" VALUES('aa1a44f8-5872-45c8-9904-6a6ba53aca01','24d8acf0-ec19-4f23-9e53-d23c76a5f84f','ada','d66dd69d154b4f3aeea162db4d9eb3a1a2ece8c49cbb19f3e3837933a5a05aec','{"id":"aa1a44f8-5872-45c8-9904-6a6ba53aca01","step":1,"tool":"deploy","status":"pending","arguments":{"to":"production"},"door":"proxy","model":"test-chat","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','pending',1798951402395167,1799037802395167,'ada',1,'','','',0,0);
CREATE TABLE askings (
    id          TEXT PRIMARY KEY,
    approval_id TEXT NOT NULL
);
INSERT INTO "askings" VALUES('d66dd69d154b4f3aeea162db4d9eb3a1a2ece8c49cbb19f3e3837933a5a05aec','aa1a44f8-5872-45c8-9904-6a6ba53aca01');
CREATE TABLE checkpoints (
    id            TEXT PRIMARY KEY,
    run_id        TEXT NOT NULL,
    name          TEXT NOT NULL,
    loops         BIGINT NOT NULL,
    input_tokens  BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    spent_nanos   BIGINT NOT NULL,
    payload_json  TEXT NOT NULL,
    created_us    BIGINT NOT NULL
);
INSERT INTO "checkpoints" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f:5','f8005c87-91ee-49d5-aa86-41156fbb232f','drafted',3,24,1,76000,'{"page": 2}',1798951402330606);
CREATE TABLE conduct (
    id          TEXT PRIMARY KEY,
    tools_json  TEXT NOT NULL,
    marks_json  TEXT NOT NULL,
    last_digest TEXT NOT NULL,
    repeats     BIGINT NOT NULL
, released_json TEXT NOT NULL DEFAULT '[]');
INSERT INTO "conduct" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f','{"deploy":1,"build":2}','[]','',0,'[]');
INSERT INTO "conduct" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b','{"read":1}','[]','409fed4763a37c67c6f20c7e5dfb82be',1,'[]');
INSERT INTO "conduct" VALUES('98b4fe30-5afa-574b-bae9-5066e81e1bb5','{"search":1}','[]','',0,'[]');
INSERT INTO "conduct" VALUES('r','{"deploy":1}','[]','',0,'[]');
CREATE TABLE control (
    version    BIGINT NOT NULL,
    signals    BIGINT NOT NULL,
    stopped_us BIGINT NOT NULL
);
INSERT INTO "control" VALUES(9,9,0);
CREATE TABLE conversations (
    id           TEXT PRIMARY KEY,
    expires_us   BIGINT NOT NULL,
    newest       TEXT NOT NULL,
    unjudged     TEXT NOT NULL,
    approval_ids TEXT NOT NULL,
    barred       TEXT NOT NULL
);
INSERT INTO "conversations" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b',4611686018427387904,'','','','The rule ''private'' does not allow this.');
CREATE TABLE counts (
    id          TEXT PRIMARY KEY,
    totals_json TEXT NOT NULL
);
INSERT INTO "counts" VALUES('haltwire:counts','{"verdicts prompt redact":1,"overhead 0.005":1,"overhead sum_us":13628,"overhead 0.0025":5,"verdicts call block":1,"verdicts call approve":3,"verdicts call redact":1,"refusals loop_budget_exceeded":1,"verdicts call allow":3,"verdicts result block":1}');
CREATE TABLE deferred_spans (
    id        TEXT PRIMARY KEY,
    key       TEXT NOT NULL,
    behind_us BIGINT NOT NULL,
    call_json TEXT NOT NULL
);
INSERT INTO "deferred_spans" VALUES('62596ef31912ee69c496ce7a2373e63c','ada',1798951402488312,'{"id":"cdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd-cdcdcdcdcdcdcdcd","caller":{"key":"ada","role":"agent","scope":""},"run_id":"f8005c87-91ee-49d5-aa86-41156fbb232f","period_id":"day:2027-01-03:ada","provider":"unknown","model":"test-chat","charge":{"outcome":"ok","nanos":1000000,"usage":{"output":100},"source":"otlp"},"same_as":["span:cdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd:cdcdcdcdcdcdcdcd","nested:cdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd:cdcdcdcdcdcdcdcd"],"covers":["trace:cdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd"],"step":0}');
CREATE TABLE deliveries (
    id        TEXT PRIMARY KEY,
    notice_id TEXT NOT NULL,
    channel   TEXT NOT NULL,
    attempts  BIGINT NOT NULL,
    due_us    BIGINT NOT NULL,
    receipt   TEXT NOT NULL
);
INSERT INTO "deliveries" VALUES('webhook:b50e2155c1da07300ca88438996e1dd0 approval.pending:8710c16d-1bbb-457e-8043-fe3be9a596d0','approval.pending:8710c16d-1bbb-457e-8043-fe3be9a596d0','webhook:b50e2155c1da07300ca88438996e1dd0',1,0,'');
INSERT INTO "deliveries" VALUES('webhook:b50e2155c1da07300ca88438996e1dd0 approval.pending:c16e4fab-d1b3-446c-b3b0-b40e9f56effd','approval.pending:c16e4fab-d1b3-446c-b3b0-b40e9f56effd','webhook:b50e2155c1da07300ca88438996e1dd0',1,0,'');
INSERT INTO "deliveries" VALUES('webhook:b50e2155c1da07300ca88438996e1dd0 approval.pending:aa1a44f8-5872-45c8-9904-6a6ba53aca01','approval.pending:aa1a44f8-5872-45c8-9904-6a6ba53aca01','webhook:b50e2155c1da07300ca88438996e1dd0',3,1798951438683713,'');
INSERT INTO "deliveries" VALUES('log approval.pending:8710c16d-1bbb-457e-8043-fe3be9a596d0','approval.pending:8710c16d-1bbb-457e-8043-fe3be9a596d0','log',1,0,'');
INSERT INTO "deliveries" VALUES('log approval.pending:c16e4fab-d1b3-446c-b3b0-b40e9f56effd','approval.pending:c16e4fab-d1b3-446c-b3b0-b40e9f56effd','log',1,0,'');
INSERT INTO "deliveries" VALUES('log approval.pending:aa1a44f8-5872-45c8-9904-6a6ba53aca01','approval.pending:aa1a44f8-5872-45c8-9904-6a6ba53aca01','log',1,0,'');
CREATE TABLE events (
    run_id        TEXT NOT NULL,
    seq           BIGINT NOT NULL,
    at_us         BIGINT NOT NULL,
    kind          TEXT NOT NULL,
    provider      TEXT NOT NULL,
    model         TEXT NOT NULL,
    input_tokens  BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    nanos         BIGINT NOT NULL,
    detail_json   TEXT NOT NULL,
    hash          TEXT NOT NULL,
    PRIMARY KEY (run_id, seq)
);
INSERT INTO "events" VALUES('haltwire:operator',1,1798951402274700,'opened','','',0,0,0,'{"key":"operator","name":"operator","budget":{"nanos":0,"tokens":0,"loops":0,"seconds":0}}','541e7629a642de3547b7c2d3981cd6ac179a84e7af6936847b616920a1608378');
INSERT INTO "events" VALUES('haltwire:operator',2,1798951402274700,'configured','','',0,0,0,'{"change":"policy_set","by":"operator","name":"careful","spec_json":"{\"name\":\"careful\",\"budget\":{\"tokens\":0,\"dollars\":0,\"loops\":0,\"seconds\":0},\"toolAllowlist\":[],\"approvalPolicy\":{\"requireFor\":[]},\"unattended\":[\"build\"],\"rules\":[{\"name\":\"no-wipe\",\"tool\":\"shell\",\"when\":\"args.command == \\\"rm\\\"\",\"then\":\"block\"},{\"name\":\"ask\",\"tool\":\"deploy\",\"then\":\"approve\",\"reason\":\"Ask first.\"},{\"name\":\"private\",\"when\":\"result.contains(\\\"private\\\")\",\"then\":\"block\"}],\"redact\":[\"email\"],\"repeatLimit\":5,\"mode\":\"enforce\",\"allowUnbounded\":false,\"createdAt\":null,\"updatedAt\":null}"}','8a07baa0121efb6c421c5368efe365e2589685e3d1219f34e8b87da0030c3f5a');
INSERT INTO "events" VALUES('haltwire:operator',3,1798951402278592,'configured','','',0,0,0,'{"change":"team_set","by":"operator","team":{"id":"research","daily_nanos":0,"monthly_nanos":500000000000}}','9d8f2153a1012b900ff4cae32d68db93828913245cbc3bfd84de557b9c4e31b6');
INSERT INTO "events" VALUES('haltwire:operator',4,1798951402280910,'configured','','',0,0,0,'{"change":"key_created","by":"operator","key":{"id":"gone","role":"agent","team":"","policy":"","daily_nanos":-1,"monthly_nanos":-1,"created_us":1798951402280910,"revoked_us":0,"public_key":"","did":""}}','f95cfd6a3ef9ac1f114536b96889be7ce095a44eb64258517736c6a6d9771327');
INSERT INTO "events" VALUES('haltwire:operator',5,1798951402282620,'configured','','',0,0,0,'{"change":"key_revoked","by":"operator","key":{"id":"gone","role":"agent","team":"","policy":"","daily_nanos":-1,"monthly_nanos":-1,"created_us":1798951402280910,"revoked_us":1798951402282620,"public_key":"","did":""}}','2478bda2a91f366b97648827d20b36bb667d41c6f8a5bfbd21cff833fb7d7b45');
INSERT INTO "events" VALUES('haltwire:operator',6,1798951402285121,'configured','','',0,0,0,'{"change":"key_created","by":"operator","key":{"id":"ada","role":"agent","team":"research","policy":"careful","daily_nanos":20000000000,"monthly_nanos":-1,"created_us":1798951402285121,"revoked_us":0,"public_key":"","did":""}}','ee05c6cd96541013bae6a8faf1d599b8fc2cd5a6cb3874469a881d5ca8bd50ed');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',1,1798951402287392,'opened','','',0,0,0,'{"key":"ada","name":"parent","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0},"metadata":{"customer":"Zoë''s"}}','05284e2562e33018eafeb522955835c3d8a0765b75fc73f539bd45ba4b32d0d8');
INSERT INTO "events" VALUES('073ac79d-9488-43c8-9a25-3ebb069d09f2',1,1798951402289160,'opened','','',0,0,0,'{"key":"ada","name":"child","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0},"parent_id":"f8005c87-91ee-49d5-aa86-41156fbb232f"}','1ba345502a4618a97c3bc9da2f0cad91043002665a7e53f17577ea8de2d7a68f');
INSERT INTO "events" VALUES('073ac79d-9488-43c8-9a25-3ebb069d09f2',2,1798951402303982,'verdict','','',0,0,0,'{"id":"c0e16802-76fd-4dc4-885b-859a05ad75dc","step":0,"tool":"prompt to test-msg","status":"approved","arguments":{},"door":"proxy","model":"test-msg","verdict":"redact","policy":"careful","rule":"redact","stage":"prompt","masked":{"email":1}}','5f0b0d166a747494bec0baa963a4ab47fb8a4ab3e82a512a0ca26f3b08665ff9');
INSERT INTO "events" VALUES('073ac79d-9488-43c8-9a25-3ebb069d09f2',3,1798951402309242,'charge','anthropic','test-msg',13,1,54000,'{"id":"b4a6d1e2239e3441-1","step":1,"period_id":"day:2027-01-03:ada","held_nanos":15675000,"charge":{"outcome":"ok","nanos":54000,"usage":{"input":13,"output":1},"response_id":"reply_1"},"team":"research"}','cec7b0b14a9265d597447a0936a780a6ec0f22f718ac82d4fb23ab956490b7ce');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',2,1798951402314316,'charge','openai','test-chat',11,0,22000,'{"id":"b4a6d1e2239e3441-2","step":2,"period_id":"day:2027-01-03:ada","held_nanos":10575000,"charge":{"outcome":"ok","nanos":22000,"usage":{"input":11},"response_id":"reply_2"},"team":"research"}','68993928177c836b813f3f12aa1e46d9d66452110f6029fb74f95de5957b754b');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',3,1798951402322545,'tool_call','','',0,0,0,'{"id":"f610ff88-9e25-43e8-b4b7-91f81248efa3","step":2,"tool":"shell","status":"blocked","arguments":{"command":"rm"},"door":"proxy","model":"test-chat","verdict":"block","policy":"careful","rule":"no-wipe","reason":"The rule ''no-wipe'' does not allow this."}','b0f9c45dc1b641e5a897ac109182c7f6ea1a78fd4366bc2049b158a0c6a2738c');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',4,1798951402327273,'step','','',0,0,0,'{"step":3}','03b34abccbefc040390394c30a9c29ae7a74cd910a8807893596fdfa30a40197');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',5,1798951402330606,'checkpoint','','',0,0,0,'{"name":"drafted","step":3,"sha256":"434b08a0574c38fc3bcd93b139dc1ce48f1a0b8d3912dec2a31d34d7cda477cd"}','882f409421a24fbb555d3271b51c4c343080abff2042340966a34e478ba0737b');
INSERT INTO "events" VALUES('073ac79d-9488-43c8-9a25-3ebb069d09f2',4,1798951402332591,'finished','','',0,0,0,'{"by":"ada","ending":"failed","reason":"No luck."}','bbd16428187b1faad3eb618456d84772f01088a78ac7515e171b11dd1f2c7db3');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',6,1798951402337620,'token_issued','','',0,0,0,'{"by":"ada"}','0a512dc5b04bb41ba20f3f4c0cdccbfd10b84a58c1a56943c4421f1a017decca');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',7,1798951402339615,'approval_asked','','',0,0,0,'{"call":{"id":"8710c16d-1bbb-457e-8043-fe3be9a596d0","step":0,"tool":"deploy","status":"pending","side_effect":"write","arguments":{"to":"approve"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."},"by":"ada"}','11104f1345bf4728fcf318d2550fdf055e34932caadc5a9852e37ffd9552a6e0');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',8,1798951402342497,'approval_decided','','',0,0,0,'{"id":"8710c16d-1bbb-457e-8043-fe3be9a596d0","state":"approved","by":"operator","reason":"Planned.","on_behalf_of":""}','986da43e20a077a12bb19fbc241ecd76f9b0df7b385973916fd276ac48924aaa');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',9,1798951402342497,'tool_call','','',0,0,0,'{"id":"8710c16d-1bbb-457e-8043-fe3be9a596d0","step":0,"tool":"deploy","status":"approved","side_effect":"write","arguments":{"to":"approve"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','9f0118b420b4defbe5c5c96d8bda997f105d1560bcd7a56721a6f7aafe070af4');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',10,1798951402344750,'approval_used','','',0,0,0,'{"id":"8710c16d-1bbb-457e-8043-fe3be9a596d0"}','d765821f53416bd40c9ad6dd2af16333c3a2c161b6675a75f09887b1d66a59df');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',11,1798951402346379,'approval_asked','','',0,0,0,'{"call":{"id":"c16e4fab-d1b3-446c-b3b0-b40e9f56effd","step":0,"tool":"deploy","status":"pending","side_effect":"write","arguments":{"to":"deny"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."},"by":"ada"}','461e8f9ee91a3089f1f941b48e4397d5e77e8b009d80b69b5fbc014fcd8e1c80');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',12,1798951402348660,'approval_decided','','',0,0,0,'{"id":"c16e4fab-d1b3-446c-b3b0-b40e9f56effd","state":"denied","by":"operator","reason":"Planned.","on_behalf_of":""}','c3624f445334e10f86787c6e2be22d8b4b488821e88fc1a88526ca7557614792');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',13,1798951402348660,'tool_call','','',0,0,0,'{"id":"c16e4fab-d1b3-446c-b3b0-b40e9f56effd","step":0,"tool":"deploy","status":"denied","side_effect":"write","arguments":{"to":"deny"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','b0d47d382448afb9414d3fba047e9c9f9f3e354fd37ee3d48bfa9ac4c65d50d5');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',14,1798951402351584,'tool_call','','',0,0,0,'{"id":"508576ea-767f-4e84-b326-e763b844be4f","step":3,"tool":"build","status":"approved","side_effect":"tool","arguments":{},"door":"mcp","verdict":"redact","policy":"careful","rule":"redact"}','b862a421012386c8f80389356783f03c5cdd7790b9e31f885a90f9e724510a6d');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',15,1798951402355682,'tool_result','','',0,0,0,'{"id":"508576ea-767f-4e84-b326-e763b844be4f","outcome":"input_required","millis":2}','6aebc20fd79492c2b0ce4a2f2f0e95d52fbce9626ffc104f555a3663dfa85a2b');
INSERT INTO "events" VALUES('7879f475-de85-4892-a413-21918c16a9c4',1,1798951402356300,'opened','','',0,0,0,'{"key":"ada","name":"halted","budget":{"nanos":0,"tokens":0,"loops":1,"seconds":0}}','b075563ecb748059f214d6a718d652d4a63e79acbb3a42cce36d432b984990a7');
INSERT INTO "events" VALUES('7879f475-de85-4892-a413-21918c16a9c4',2,1798951402361120,'charge','openai','test-chat',9,1,28000,'{"id":"b4a6d1e2239e3441-3","step":1,"period_id":"day:2027-01-03:ada","held_nanos":10547500,"charge":{"outcome":"ok","nanos":28000,"usage":{"input":9,"output":1},"response_id":"reply_3"},"team":"research"}','c9616496367f0c746a8bb8f54e8fa5df0eac980401f18d202ef97d340fe344f4');
INSERT INTO "events" VALUES('7879f475-de85-4892-a413-21918c16a9c4',3,1798951402363254,'halted','','',0,0,0,'{"reason":"loop_budget_exceeded"}','2ec06a28d62647a8bdb4403bb023acec54d0585cd21bd51890a79ef92f82f543');
INSERT INTO "events" VALUES('d2ca2120-873f-4a32-8206-d3c9caab0310',1,1798951402364586,'opened','','',0,0,0,'{"key":"ada","name":"cancelled","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0}}','5005e3b4d8c23d2bdd8e2ab257c06849a6d681a994738b8caf6d703873d5279a');
INSERT INTO "events" VALUES('d2ca2120-873f-4a32-8206-d3c9caab0310',2,1798951402365986,'extended','','',0,0,0,'{"by":"operator","budget":{"nanos":2000000000,"tokens":0,"loops":0,"seconds":0},"reason":""}','f1e1c4ef1b784363924036efdb197d6adbfca033f053e73246a1287f15eb09ab');
INSERT INTO "events" VALUES('d2ca2120-873f-4a32-8206-d3c9caab0310',3,1798951402367444,'cancelled','','',0,0,0,'{"by":"ada","reason":""}','df77480d228231f6c26f3461dff15f4e8d34b34b37910fe250d0e96df8a36448');
INSERT INTO "events" VALUES('haltwire:operator',7,1798951402368865,'configured','','',0,0,0,'{"change":"stopped","by":"operator","reason":"A drill."}','6c047dab2facda7ffba6af38cde05527ea513d983ca0236c2fbb126ca5a316e8');
INSERT INTO "events" VALUES('haltwire:operator',8,1798951402370264,'configured','','',0,0,0,'{"change":"unstopped","by":"operator","reason":""}','b83e15e80541ae8f3572c60a7fe990cdf9ec3f8613aaeaad5e8787f9b3f04f3d');
INSERT INTO "events" VALUES('330218d6-438d-4d21-985a-66561b10e29d',1,1798951402371651,'opened','','',0,0,0,'{"key":"ada","name":"recorded","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0},"tape_id":"330218d6-438d-4d21-985a-66561b10e29d"}','c252776551f45751bff233d326d33e68a6f1274fff19ef4f31061f1b40e205b1');
INSERT INTO "events" VALUES('330218d6-438d-4d21-985a-66561b10e29d',2,1798951402376705,'charge','openai','test-chat',11,1,32000,'{"id":"b4a6d1e2239e3441-5","step":1,"period_id":"day:2027-01-03:ada","held_nanos":10567500,"charge":{"outcome":"ok","nanos":32000,"usage":{"input":11,"output":1},"response_id":"reply_4"},"team":"research"}','125e923d2a9a1b0da113333a18fa612e3adfb8f32a1d8cb6addd7388022790e8');
INSERT INTO "events" VALUES('24d8acf0-ec19-4f23-9e53-d23c76a5f84f',1,1798951402388176,'opened','','',0,0,0,'{"key":"ada","name":"held","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0}}','05297c01052a3a630b6adc7423d43d776ed77a3daf525033ac1fc004669abe38');
INSERT INTO "events" VALUES('24d8acf0-ec19-4f23-9e53-d23c76a5f84f',2,1798951402393923,'charge','openai','test-chat',10,0,20000,'{"id":"b4a6d1e2239e3441-6","step":1,"period_id":"day:2027-01-03:ada","held_nanos":10560000,"charge":{"outcome":"ok","nanos":20000,"usage":{"input":10},"response_id":"reply_5"},"team":"research"}','3d155f45d0f38b58f149f5de2657361bd7743705b8b1bdba9a8045fa53d6958a');
INSERT INTO "events" VALUES('24d8acf0-ec19-4f23-9e53-d23c76a5f84f',3,1798951402395167,'approval_asked','','',0,0,0,'{"call":{"id":"aa1a44f8-5872-45c8-9904-6a6ba53aca01","step":1,"tool":"deploy","status":"pending","arguments":{"to":"production"},"door":"proxy","model":"test-chat","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."},"by":"ada"}','89334e833f0ae2ce9f1763f68a6b770b3875246723943968d7fe07525d422f2c');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',16,1798951402411855,'tool_call','','',0,0,0,'{"id":"b35e992b-6e7f-4aa1-8375-83da403db86a","step":3,"tool":"build","status":"approved","arguments":{},"door":"api","verdict":"allow"}','327752757a94d484efa6a1df0f4f1aa116b57e8225aa21c2b052ebd76f1a8abf');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',17,1798951402414351,'once','','',0,0,0,'{"name":"notes","state":"begun"}','bdb72d93984b11d9fd1c4801c1b6cd5b1a227e1938cea8f4b03489275954d7ab');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',18,1798951402418659,'once','','',0,0,0,'{"name":"notes","state":"finished","sha256":"080a9ed428559ef602668b4c00f114f1a11c3f6b02a435f0bdc154578e4d7f22"}','c65a3db1a8bca8b137ce528e20a0f28c4fe67b0d4bdab1a219954e647ffff194');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',19,1798951402420707,'note','','',0,0,0,'{"name":"reviewed","detail":{"by":"ada"},"by":"ada"}','de3e14fb1de65aa40ebf73a6fe0b989595b2e58d51e86a2fd66a0491c9968be6');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',20,1798951402427023,'charge','openai','test-embed',1,0,100,'{"id":"b4a6d1e2239e3441-7","step":4,"period_id":"day:2027-01-03:ada","held_nanos":16600,"charge":{"outcome":"ok","nanos":100,"usage":{"input":1}},"team":"research"}','8a77a08ddd284bbfbabde29ea6aa84fcc35612aa7064c5e7980acbbf4f244143');
INSERT INTO "events" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',21,1798951402432643,'charge','unknown','test-chat',0,100,1000000,'{"id":"otlp:abababababababababababababababab-abababababababab","step":5,"period_id":"day:2027-01-03:ada","held_nanos":0,"charge":{"outcome":"ok","nanos":1000000,"usage":{"output":100},"source":"otlp"},"team":"research"}','f5f32e0b5d6a1e64f6a0392707f6f3b335854de445cda1c1dd3a0ba76ea1c0b0');
INSERT INTO "events" VALUES('haltwire:operator',9,1798951402435018,'configured','','',0,0,0,'{"change":"key_created","by":"operator","key":{"id":"helper","role":"agent","team":"","policy":"careful","daily_nanos":-1,"monthly_nanos":-1,"created_us":1798951402435018,"revoked_us":0,"public_key":"","did":""}}','468064377d385b64d97cf900f849e0ff12edd74abce5d5e634b4edfea47d48de');
INSERT INTO "events" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b',1,1798951402459803,'opened','','',0,0,0,'{"key":"helper","name":"Support","budget":{"nanos":5000000000,"tokens":0,"loops":100,"seconds":3600},"metadata":{"workflow_id":"flow","run_id":"run"}}','ddff99563c6ce3e4b86611918d00446cf18b8f0dc52fdee3d789f2f6835596c6');
INSERT INTO "events" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b',2,1798951402461700,'tool_call','','',0,0,0,'{"id":"e19a5f50-32ef-4c9e-8069-7a0a8566cb2b","step":0,"tool":"read","status":"approved","arguments":{},"door":"openbox","verdict":"allow"}','0160cbafd469ba1ef6787d25322604409ec7b956af02bb18284af00ca24cd2c8');
INSERT INTO "events" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b',3,1798951402470028,'tool_result','','',0,0,0,'{"id":"e19a5f50-32ef-4c9e-8069-7a0a8566cb2b","outcome":"ok","millis":4}','a5127c81ebee5d6274c93a119f3688e48e94080270ee1ec913e6da1a5d055954');
INSERT INTO "events" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b',4,1798951402471015,'verdict','','',0,0,0,'{"id":"c7720bb8-483d-4f55-b76a-a49e53ff3888","step":0,"tool":"result of read","status":"blocked","arguments":{},"door":"openbox","verdict":"block","policy":"careful","rule":"private","reason":"The rule ''private'' does not allow this.","stage":"result"}','1a63d87144ceaa8f76a16e876aa2ed58e268e0dfd4c9690ee307d8282de9cbf8');
INSERT INTO "events" VALUES('haltwire:operator',10,1798951402473651,'configured','','',0,0,0,'{"change":"key_created","by":"operator","key":{"id":"bot","role":"agent","team":"","policy":"","daily_nanos":-1,"monthly_nanos":-1,"created_us":1798951402473651,"revoked_us":0,"public_key":"A6EHv/POEL4dcN0Y50vAmWfk1jCbpQ1fHdyGZBJVMbg=","did":"did:aip:2f1c9c1e-6a0b-4c57-9d55-0f6f2b1a7e10"}}','bfaa61a6a42d88cf4f16a697e0d98ab992b004fa0c83fb09fc69d965a8045e79');
INSERT INTO "events" VALUES('98b4fe30-5afa-574b-bae9-5066e81e1bb5',1,1798951402477674,'opened','','',0,0,0,'{"key":"bot","name":"Support","budget":{"nanos":5000000000,"tokens":0,"loops":100,"seconds":3600},"metadata":{"workflow_id":"flow","run_id":"run"}}','ced984f13a19aff4f2ba95f09c5e9ddc78ba041b56266a28ce7ce592b68f221a');
INSERT INTO "events" VALUES('98b4fe30-5afa-574b-bae9-5066e81e1bb5',2,1798951402478306,'tool_call','','',0,0,0,'{"id":"10aa8a58-b399-44da-811f-c361d41cfa0f","step":0,"tool":"search","status":"approved","arguments":{},"door":"openbox","verdict":"allow"}','acbea6696a7f6fa03004ebf9043dd14425482fa82c66d7568dfd1462517b2c06');
INSERT INTO "events" VALUES('b18410d2-26d2-4ea7-8e89-7ddae38240b1',1,1798951402480666,'opened','','',0,0,0,'{"key":"ada","name":"pool","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0},"is_pool":1}','38ee507831b3f54fc7751a7dceea2e159eb2e773122cdf76231fbacc1b7e656c');
INSERT INTO "events" VALUES('0a80ab33-f0b3-449e-befd-026eed59a7a2',1,1798951402482413,'opened','','',0,0,0,'{"key":"ada","name":"followed","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0}}','d93437ae04312f39e6f2634e247ddd529e4a606e387926052285148277b8292f');
INSERT INTO "events" VALUES('af3e3f80-e596-4af7-9854-62fcae4959dc',1,1798951402484116,'opened','','',0,0,0,'{"key":"ada","name":"follower","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0},"parent_id":"b18410d2-26d2-4ea7-8e89-7ddae38240b1","follows":"0a80ab33-f0b3-449e-befd-026eed59a7a2"}','38c24469de542b102d3b020abb3fdc33ad6e0fec8bb779bee18016259d0d20c2');
INSERT INTO "events" VALUES('0a80ab33-f0b3-449e-befd-026eed59a7a2',2,1798951402484116,'finished','','',0,0,0,'{"by":"ada","ending":"completed","reason":"af3e3f80-e596-4af7-9854-62fcae4959dc follows it"}','6777dac26f720feb72237d12ea58c36c8e116457f43248408d56bede0f8280d7');
INSERT INTO "events" VALUES('cc90b213-fd9e-4ff7-98a0-33083091d7cc',1,1798951402486053,'opened','','',0,0,0,'{"key":"ada","name":"crashed","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0}}','d27da53d2c6ca630c1be2868d3092458a628ac3fe7affc49c44927f6a572f12d');
INSERT INTO "events" VALUES('r',1,1795495401464677,'opened','','',0,0,0,'{"key":"ada","name":"","budget":{"nanos":0,"tokens":0,"loops":0,"seconds":0}}','c8cd48c8c9256de521c2e544b68b5493a898a99abe2c943ead01a47751e7c38c');
INSERT INTO "events" VALUES('r',2,1795495401464677,'charge','openai','gpt-4o',10,5,250000000,'{"id":"riskkernel:r:1","step":1,"period_id":"day:2026-11-24:ada","held_nanos":250000000,"charge":{"outcome":"ok","nanos":250000000,"usage":{"input":10,"output":5}},"team":"research"}','aab26d42471ebbee56d15cff7887e7f820c5718b94c35e27df6a9e00f48066f1');
INSERT INTO "events" VALUES('r',3,1795495401464677,'tool_call','','',0,0,0,'{"id":"tool_calls-1","step":1,"tool":"deploy","status":"approved","side_effect":"write","arguments":{},"door":"mcp"}','43c22ad7a29199fc57260148f357e33b3a37a806f85bbc706fb78d074a2537e9');
INSERT INTO "events" VALUES('r',4,1798951402699145,'imported','','',0,0,0,'{"id":"r","loops":1}','6c5144f109d480794b1a4263ae03a3391cfeb4ec06f28d41ec0bb0d9399e3cfe');
INSERT INTO "events" VALUES('r',5,1798951402699145,'finished','','',0,0,0,'{"by":"riskkernel","ending":"idle","reason":""}','56449e4ef21a23c718fba4255628033ccd63542ecc6726603303da0078b158af');
CREATE TABLE facts (
    id         TEXT PRIMARY KEY,
    namespace  TEXT NOT NULL,
    name       TEXT NOT NULL,
    value      TEXT NOT NULL,
    run_id     TEXT NOT NULL,
    key        TEXT NOT NULL,
    updated_us BIGINT NOT NULL
);
INSERT INTO "facts" VALUES('12ae32cb1ec02d01eda3581b127c1feea4d451ec23463726f72c43d64c710968f6b602cd653b4de8adee1b556240a829','','release','1.2','','ada',1798951402335226);
CREATE TABLE held_replies (
    id           TEXT PRIMARY KEY,
    run_id       TEXT NOT NULL,
    request_hash TEXT NOT NULL,
    expires_us   BIGINT NOT NULL,
    sealed       TEXT NOT NULL
);
INSERT INTO "held_replies" VALUES('bbdac19a-cd34-462e-9850-c505108237c2','24d8acf0-ec19-4f23-9e53-d23c76a5f84f','e235a6652d847176554fbe117d4af326533d81397c442716014846f23c252974',1799124202407074,'sfVyJoYMd8iSdlm0owiSt74TYVDTwOLKA/IaXgaCa8Xp1MLqgTQMQMQWdA3fNXgt0eHS6qURqGPEJJbFZoDJ1V1adTCf8ACAQN/i6E1YmzrT6Q3Zg2T1xnqGI7MCbRj47VKg+eWBwPCX+xXBpfDLZtFvgKZqYvV8i36VWPSAbMWQOU/RHC9qjfho/TVf7dikXCGgjqDycC902L/hTDPG7Wwkea6IQBCnW/9UuEfh5ZmwCzhBeYnooM42DwL1XW5OlGmw7WlPVhrRQIPyLaw5VH20sbGYLFrUzt3ekwTBnQZmKAiw/aTYnPlPY8Z3uBOZMU4vJn63Tq420i+8dUVE2MmaDyvOtojeKCrv6rBJkxp+Ql/+2NCElhjqaG9K5SJfQhmJ1/XyGbDN/mm9mFxiod1YAUJj7XFhM81TkMKxZrpxFm6fUPdps3gNKsNCzhAKZvdvhFOkUroT7BDgVlusHe5Z7BublhbFd0rBbWBX99AQ7Rh7UDQGYZnxScSjnlfer5U/fIJNl3d0jvTN4kR/VnP5Xll4b1kiBZfTq2zniSFp3/oLodNjUOJCvk2XE5CiZjFisthI4sDxZilS0uo7ZlvAIoYkqQhp/vlC0gRvO86aY8ZvBkobrg5OBSud7ugmAMN6Hy7HwFb79NVXpHCGT5rHEreyhjjpW9gexUVJYtF4QaBlgwmLoxRF4YsZ6mLuTfxVNGy8Vpxhz00onfBjf4LYAmr3U+95VAXFUXgg0CiaVtVCMM74cDmx7kooOItuSboFpieprP8yiNodvFzrxt+lhnI7poLNoiUuZVfYYUnkVV9/CZo2oKurDZl3ADYpHL4eE1DS7dNS9rM/TpfTYrHHi1lBfPYiSX6avZTTFddO50LRwZ/bLzAXid9ylelHkWxRsBoqQqsGFft+48TbdQijk8ENRslZxCKHO74E/fsQSz+IiSor3RJoU2Guvk7x1hwLZNJ0OrgHLEJt3ecuOl1EyFXEu42OogMjmtdA0kjXZZVwtSe2xMRX67zxY+oQrTmWYS3aQW1y4Z690pKQ1UrS/YTkrcsbgrtloGL9Rz716ceV1KcZvzdDF8z1JHYUmFyhxeAW90qrnZoH3XQ8HOlJvdvJh4KzMTxae8SN0C+uzLBdoQieAKUzFrK/3A9YSpYvQzX9FHuNSpesavVVJvdbzUxBVAim87qHFGw6Re0q25tmFAoxx4XCKy8VtodvLiXNqemj6+d50dMttIlAVRVfKqArBEOkuvjYTAWS5cPaAqKPMfRBNTxRVjssGVa/piggyAmu2KxuXUhvmU2Ymmf+6nDLCS6uHwMNtGuZrgHTpVznpKczmgueSzo4Hdo=');
CREATE TABLE holds (
    id            TEXT PRIMARY KEY,
    holder        TEXT NOT NULL,
    run_id        TEXT NOT NULL,
    period_id     TEXT NOT NULL,
    step          BIGINT NOT NULL,
    provider      TEXT NOT NULL,
    model         TEXT NOT NULL,
    nanos         BIGINT NOT NULL,
    input_tokens  BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    output_limit  BIGINT NOT NULL,
    hosted_uses   BIGINT NOT NULL,
    opened_us     BIGINT NOT NULL,
    expired       BIGINT NOT NULL
, team TEXT NOT NULL DEFAULT '');
INSERT INTO "holds" VALUES('b4a6d1e2239e3441-8','b4a6d1e2239e3441','cc90b213-fd9e-4ff7-98a0-33083091d7cc','day:2027-01-03:ada',1,'openai','test-chat',10557500,223,1000,0,0,1798951402488312,0,'research');
CREATE TABLE imports (
    id          TEXT PRIMARY KEY,
    origin      TEXT NOT NULL,
    key         TEXT NOT NULL,
    stamp       TEXT NOT NULL,
    charges     BIGINT NOT NULL,
    tool_calls  BIGINT NOT NULL,
    checkpoints BIGINT NOT NULL,
    loops       BIGINT NOT NULL,
    barred      BIGINT NOT NULL
);
INSERT INTO "imports" VALUES('run:r','2026-11-24T04:43:21.464677789Z','ada','(''running'', '''', 0, ''2026-11-24T04:43:21.464677789Z'')',1,1,0,1,0);
INSERT INTO "imports" VALUES('file:49152@1798951402502687049','','','',0,0,0,0,0);
CREATE TABLE kept_calls (
    id         TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL,
    calls_json TEXT NOT NULL,
    expires_us BIGINT NOT NULL
);
INSERT INTO "kept_calls" VALUES('94954f6b677eaf5358e3e3b6389392a2a16db9608cc9712839f7c9f78b3fa1f9','f8005c87-91ee-49d5-aa86-41156fbb232f','[[{"id":"call_reply_2_1","name":"shell","arguments":{"command":"rm"},"unreadable":false,"namespace":"","kind":"function_call"},"The rule ''no-wipe'' does not allow this."]]',1801543402324460);
CREATE TABLE keys (
    id            TEXT PRIMARY KEY,
    digest        TEXT NOT NULL,
    role          TEXT NOT NULL,
    team          TEXT NOT NULL,
    policy        TEXT NOT NULL,
    daily_nanos   BIGINT NOT NULL,
    monthly_nanos BIGINT NOT NULL,
    created_us    BIGINT NOT NULL,
    revoked_us    BIGINT NOT NULL
, public_key TEXT NOT NULL DEFAULT '', did TEXT NOT NULL DEFAULT '');
INSERT INTO "keys" VALUES('gone','cbe556c8dd3b1d4653ce137f2bef88c81cad09ef49978f38a30ac4f75e5dffe4','agent','','',-1,-1,1798951402280910,1798951402282620,'','');
INSERT INTO "keys" VALUES('ada','d90160fbeb4c48b2a0c74a8b9f784f10ca935774c0936d99776f492ca665dddb','agent','research','careful',20000000000,-1,1798951402285121,0,'','');
INSERT INTO "keys" VALUES('helper','46dfe26357ec78d75d575945f624691b511ca350f81f056e51c98501a5e28843','agent','','careful',-1,-1,1798951402435018,0,'','');
INSERT INTO "keys" VALUES('bot','df6e43f1aa283061a28fadc7c502264320d647c8b30ca7408136c894e7bed155','agent','','',-1,-1,1798951402473651,0,'A6EHv/POEL4dcN0Y50vAmWfk1jCbpQ1fHdyGZBJVMbg=','did:aip:2f1c9c1e-6a0b-4c57-9d55-0f6f2b1a7e10');
CREATE TABLE leases (
    id         TEXT PRIMARY KEY,
    renewed_us BIGINT NOT NULL
);
INSERT INTO "leases" VALUES('b4a6d1e2239e3441',1798951413279532);
CREATE TABLE migrations (version BIGINT PRIMARY KEY);
INSERT INTO "migrations" VALUES(1);
INSERT INTO "migrations" VALUES(2);
INSERT INTO "migrations" VALUES(3);
INSERT INTO "migrations" VALUES(4);
INSERT INTO "migrations" VALUES(5);
CREATE TABLE nonces (
    id         TEXT PRIMARY KEY,
    request_id TEXT NOT NULL,
    expires_us BIGINT NOT NULL
);
INSERT INTO "nonces" VALUES('f248fefbdb1c9ba3c45a7b0e85cdf0b1fc5c41af5920a42a58164a59fe3de148','500d542e1a54482eb19c8c2d963c1d5c',1798952002474778);
CREATE TABLE notices (
    id          TEXT PRIMARY KEY,
    topic       TEXT NOT NULL,
    subject     TEXT NOT NULL,
    detail_json TEXT NOT NULL,
    created_us  BIGINT NOT NULL
);
INSERT INTO "notices" VALUES('approval.pending:8710c16d-1bbb-457e-8043-fe3be9a596d0','approval.pending','8710c16d-1bbb-457e-8043-fe3be9a596d0','{}',1798951402339615);
INSERT INTO "notices" VALUES('approval.decided:8710c16d-1bbb-457e-8043-fe3be9a596d0','approval.decided','8710c16d-1bbb-457e-8043-fe3be9a596d0','{}',1798951402342497);
INSERT INTO "notices" VALUES('approval.pending:c16e4fab-d1b3-446c-b3b0-b40e9f56effd','approval.pending','c16e4fab-d1b3-446c-b3b0-b40e9f56effd','{}',1798951402346379);
INSERT INTO "notices" VALUES('approval.decided:c16e4fab-d1b3-446c-b3b0-b40e9f56effd','approval.decided','c16e4fab-d1b3-446c-b3b0-b40e9f56effd','{}',1798951402348660);
INSERT INTO "notices" VALUES('approval.pending:aa1a44f8-5872-45c8-9904-6a6ba53aca01','approval.pending','aa1a44f8-5872-45c8-9904-6a6ba53aca01','{}',1798951402395167);
CREATE TABLE once_steps (
    id          TEXT PRIMARY KEY,
    run_id      TEXT NOT NULL,
    name        TEXT NOT NULL,
    begun_us    BIGINT NOT NULL,
    result_json TEXT NOT NULL
);
INSERT INTO "once_steps" VALUES('38054c8560b87401705f5d634d54748fa4314e9232a6bc26a8ad35fab522d521','f8005c87-91ee-49d5-aa86-41156fbb232f','notes',1798951402414351,'[1]');
CREATE TABLE parked_calls (
    id         TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL,
    call_id    TEXT NOT NULL,
    call_json  TEXT NOT NULL,
    expires_us BIGINT NOT NULL,
    claimed    BIGINT NOT NULL
);
INSERT INTO "parked_calls" VALUES('5a7dc8d40b0acc49c0a9135490fe2e4d','f8005c87-91ee-49d5-aa86-41156fbb232f','508576ea-767f-4e84-b326-e763b844be4f','{"id":"508576ea-767f-4e84-b326-e763b844be4f","tool":"build","side_effect":"tool","arguments":{},"digest":"0a63314ef90f88847bc5ae77023256d3890b2d433d563e290afbdf6f74793c81","redact":[{"name":"email","pattern":""}],"started_us":1798951402352194}',1799037802353942,0);
CREATE TABLE passes (
    id           TEXT PRIMARY KEY,
    key_digest   TEXT NOT NULL,
    expires_us   BIGINT NOT NULL,
    proof_digest TEXT NOT NULL
);
INSERT INTO "passes" VALUES('e7cd8ba743f23b70836dc70794032fae9607cbaa3631cc3e69eb03d94609400c','bb9eb5cb050bfe8f8cbbe72d7be6abafcfe72f7297d39919373f7b70a6107176',1798951702422386,'');
CREATE TABLE periods (
    id            TEXT PRIMARY KEY,
    limit_nanos   BIGINT NOT NULL,
    limit_tokens  BIGINT NOT NULL,
    spent_nanos   BIGINT NOT NULL,
    input_tokens  BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    held_nanos    BIGINT NOT NULL,
    held_tokens   BIGINT NOT NULL,
    open_holds    BIGINT NOT NULL
, warned_nanos BIGINT NOT NULL DEFAULT 0);
INSERT INTO "periods" VALUES('day:2027-01-03:ada',20000000000,0,1156100,55,103,10557500,1223,1,0);
INSERT INTO "periods" VALUES('month:2027-01:ada',0,0,1156100,55,103,10557500,1223,1,0);
INSERT INTO "periods" VALUES('team-day:2027-01-03:research',0,0,1156100,55,103,10557500,1223,1,0);
INSERT INTO "periods" VALUES('team-month:2027-01:research',500000000000,0,1156100,55,103,10557500,1223,1,0);
INSERT INTO "periods" VALUES('day:2026-11-24:ada',0,0,250000000,10,5,0,0,0,0);
INSERT INTO "periods" VALUES('month:2026-11:ada',0,0,250000000,10,5,0,0,0,0);
INSERT INTO "periods" VALUES('team-day:2026-11-24:research',0,0,250000000,10,5,0,0,0,0);
INSERT INTO "periods" VALUES('team-month:2026-11:research',0,0,250000000,10,5,0,0,0,0);
CREATE TABLE policies (
    id         TEXT PRIMARY KEY,
    spec_json  TEXT NOT NULL,
    created_us BIGINT NOT NULL,
    updated_us BIGINT NOT NULL
);
INSERT INTO "policies" VALUES('careful','{"name":"careful","budget":{"tokens":0,"dollars":0,"loops":0,"seconds":0},"toolAllowlist":[],"approvalPolicy":{"requireFor":[]},"unattended":["build"],"rules":[{"name":"no-wipe","tool":"shell","when":"args.command == \"rm\"","then":"block"},{"name":"ask","tool":"deploy","then":"approve","reason":"Ask first."},{"name":"private","when":"result.contains(\"private\")","then":"block"}],"redact":["email"],"repeatLimit":5,"mode":"enforce","allowUnbounded":false,"createdAt":null,"updatedAt":null}',1798951402274700,1798951402274700);
CREATE TABLE recorded_replies (
    id     TEXT PRIMARY KEY,
    sealed TEXT NOT NULL
);
INSERT INTO "recorded_replies" VALUES('3901e3a7-567d-494c-b2ab-926ef6943750','gx5JcOZ16iwz9DPcimrX19u6F5vzHH9mMej7FUN6bnJKE7uNTylDFMDFsQU5Yy1+HSw1el9uCG4zb5zmxanuBqWLwExq7tchO1gsGskSx0DIMJ84G6kuM03cQvARp1+KtonewXBz6E4EQklOpPhe1O/evT874nO8ixgwry18YqacSLknKZNagWjSniCTt5V6VQ+DRcOt+yyFYVStuIAJEY6y6r79xsXcoXK76fi9IVgI83LoOL9FihpcsTLZcVAzvsihzOyeJuVdvkGPrsWx0XBiAf0RMIXObyX+FPaanxCMrbvN7YOKgziZ9yR3ND2hwsaNMxd5il3rQTRjt0Azq3tvi52Yk11SXcf/PJhUXzGFSVwV4UT9yYSgYUTnAEkwST5vp45Pu/yHmsThDI5bpORGFo+LfZOXKFZpPFr7CTmSnDPYE4LIUGrXKVPtly5a7XWH7PmDKe0Jwmzsz+zcCjYVlNWBz7TGhCKyd/ra+ffFSmM1iOvYxZr2W1DKzPIpZSmdzTYejYSNbqZFxsD5AF37RbxST6EeZW9c9JTommTd73WC+TzboWvqu2gC8x19NNg/pCZHZoiBmSzBWwRZeYSNVZcpMwQQdD8tyHSFSd+pWB2R8XTY9Sa/T2dk+WLf0pLPDCzlzam9xHWSd1HZ5IkL8LkeKHgfRp86FHwjHqksTH85efTFpduyf6fhKZejzvU8HPG1Nr8m0Gl/NDeaWxSQ5AkT27rcjKwg');
CREATE TABLE run_tokens (
    id         TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL,
    key        TEXT NOT NULL,
    key_digest TEXT NOT NULL
);
INSERT INTO "run_tokens" VALUES('86c37b4a8e405c7e9973e247f53c56410983537b1225e15e74319253ceb78ebd','f8005c87-91ee-49d5-aa86-41156fbb232f','ada','d90160fbeb4c48b2a0c74a8b9f784f10ca935774c0936d99776f492ca665dddb');
CREATE TABLE runs (
    id              TEXT PRIMARY KEY,
    limit_nanos     BIGINT NOT NULL,
    limit_tokens    BIGINT NOT NULL,
    spent_nanos     BIGINT NOT NULL,
    input_tokens    BIGINT NOT NULL,
    output_tokens   BIGINT NOT NULL,
    held_nanos      BIGINT NOT NULL,
    held_tokens     BIGINT NOT NULL,
    open_holds      BIGINT NOT NULL,
    key             TEXT NOT NULL,
    name            TEXT NOT NULL,
    metadata_json   TEXT NOT NULL,
    limit_loops     BIGINT NOT NULL,
    limit_seconds   BIGINT NOT NULL,
    created_us      BIGINT NOT NULL,
    updated_us      BIGINT NOT NULL,
    loops           BIGINT NOT NULL,
    halt_reason     TEXT NOT NULL,
    cancelled_us    BIGINT NOT NULL,
    refusal_code    TEXT NOT NULL,
    bookmark_digest TEXT NOT NULL,
    bookmark_tokens BIGINT NOT NULL,
    chain_length    BIGINT NOT NULL,
    chain_head      TEXT NOT NULL
, unsealed_us BIGINT NOT NULL DEFAULT 0, parent_id TEXT NOT NULL DEFAULT '', lineage TEXT NOT NULL DEFAULT '', policy TEXT NOT NULL DEFAULT '', by_operator BIGINT NOT NULL DEFAULT 0, ending TEXT NOT NULL DEFAULT '', pending_approvals BIGINT NOT NULL DEFAULT 0, checkpoint_seq BIGINT NOT NULL DEFAULT 0, tape_id TEXT NOT NULL DEFAULT '', end_reason TEXT NOT NULL DEFAULT '', is_pool BIGINT NOT NULL DEFAULT 0);
INSERT INTO "runs" VALUES('haltwire:operator',0,0,0,0,0,0,0,0,'operator','operator','{}',0,0,1798951402274700,1798951402473651,0,'',0,'','',0,10,'bfaa61a6a42d88cf4f16a697e0d98ab992b004fa0c83fb09fc69d965a8045e79',0,'','','',0,'completed',0,0,'','',0);
INSERT INTO "runs" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f',1000000000,0,1076100,25,101,0,0,0,'ada','parent','{"customer":"Zoë''s"}',0,0,1798951402287392,1798951402432643,5,'',0,'','',0,21,'f5f32e0b5d6a1e64f6a0392707f6f3b335854de445cda1c1dd3a0ba76ea1c0b0',0,'','','',0,'',0,5,'','',0);
INSERT INTO "runs" VALUES('073ac79d-9488-43c8-9a25-3ebb069d09f2',1000000000,0,54000,13,1,0,0,0,'ada','child','{}',0,0,1798951402289160,1798951402332591,1,'',0,'','',0,4,'bbd16428187b1faad3eb618456d84772f01088a78ac7515e171b11dd1f2c7db3',0,'f8005c87-91ee-49d5-aa86-41156fbb232f','f8005c87-91ee-49d5-aa86-41156fbb232f','',0,'failed',0,0,'','No luck.',0);
INSERT INTO "runs" VALUES('7879f475-de85-4892-a413-21918c16a9c4',0,0,28000,9,1,0,0,0,'ada','halted','{}',1,0,1798951402356300,1798951402363254,1,'loop_budget_exceeded',0,'','',0,3,'2ec06a28d62647a8bdb4403bb023acec54d0585cd21bd51890a79ef92f82f543',0,'','','',0,'',0,0,'','',0);
INSERT INTO "runs" VALUES('d2ca2120-873f-4a32-8206-d3c9caab0310',2000000000,0,0,0,0,0,0,0,'ada','cancelled','{}',0,0,1798951402364586,1798951402367444,0,'cancelled',1798951402367444,'','',0,3,'df77480d228231f6c26f3461dff15f4e8d34b34b37910fe250d0e96df8a36448',0,'','','',0,'',0,0,'','',0);
INSERT INTO "runs" VALUES('330218d6-438d-4d21-985a-66561b10e29d',1000000000,0,32000,11,1,0,0,0,'ada','recorded','{}',0,0,1798951402371651,1798951402376705,1,'',0,'','',0,2,'125e923d2a9a1b0da113333a18fa612e3adfb8f32a1d8cb6addd7388022790e8',0,'','','',0,'',0,0,'330218d6-438d-4d21-985a-66561b10e29d','',0);
INSERT INTO "runs" VALUES('24d8acf0-ec19-4f23-9e53-d23c76a5f84f',1000000000,0,20000,10,0,0,0,0,'ada','held','{}',0,0,1798951402388176,1798951402395167,1,'',0,'','',0,3,'89334e833f0ae2ce9f1763f68a6b770b3875246723943968d7fe07525d422f2c',0,'','','',0,'',1,0,'','',0);
INSERT INTO "runs" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b',5000000000,0,0,0,0,0,0,0,'helper','Support','{"workflow_id":"flow","run_id":"run"}',100,3600,1798951402459803,1798951402471015,0,'',0,'','',0,4,'1a63d87144ceaa8f76a16e876aa2ed58e268e0dfd4c9690ee307d8282de9cbf8',0,'','','',0,'',0,0,'','',0);
INSERT INTO "runs" VALUES('98b4fe30-5afa-574b-bae9-5066e81e1bb5',5000000000,0,0,0,0,0,0,0,'bot','Support','{"workflow_id":"flow","run_id":"run"}',100,3600,1798951402477674,1798951402478306,0,'',0,'','',0,2,'acbea6696a7f6fa03004ebf9043dd14425482fa82c66d7568dfd1462517b2c06',0,'','','',0,'',0,0,'','',0);
INSERT INTO "runs" VALUES('b18410d2-26d2-4ea7-8e89-7ddae38240b1',1000000000,0,0,0,0,0,0,0,'ada','pool','{}',0,0,1798951402480666,1798951402480666,0,'',0,'','',0,1,'38ee507831b3f54fc7751a7dceea2e159eb2e773122cdf76231fbacc1b7e656c',0,'','','',0,'',0,0,'','',1);
INSERT INTO "runs" VALUES('0a80ab33-f0b3-449e-befd-026eed59a7a2',1000000000,0,0,0,0,0,0,0,'ada','followed','{}',0,0,1798951402482413,1798951402484116,0,'',0,'','',0,2,'6777dac26f720feb72237d12ea58c36c8e116457f43248408d56bede0f8280d7',0,'','','',0,'completed',0,0,'','af3e3f80-e596-4af7-9854-62fcae4959dc follows it',0);
INSERT INTO "runs" VALUES('af3e3f80-e596-4af7-9854-62fcae4959dc',1000000000,0,0,0,0,0,0,0,'ada','follower','{}',0,0,1798951402484116,1798951402484116,0,'',0,'','',0,1,'38c24469de542b102d3b020abb3fdc33ad6e0fec8bb779bee18016259d0d20c2',0,'b18410d2-26d2-4ea7-8e89-7ddae38240b1','b18410d2-26d2-4ea7-8e89-7ddae38240b1','',0,'',0,0,'','',0);
INSERT INTO "runs" VALUES('cc90b213-fd9e-4ff7-98a0-33083091d7cc',1000000000,0,0,0,0,10557500,1223,1,'ada','crashed','{}',0,0,1798951402486053,1798951402488312,1,'',0,'','',0,1,'d27da53d2c6ca630c1be2868d3092458a628ac3fe7affc49c44927f6a572f12d',0,'','','',0,'',0,0,'','',0);
INSERT INTO "runs" VALUES('r',0,0,250000000,10,5,0,0,0,'ada','','{}',0,0,1795495401464677,1795495401464677,1,'',0,'','',0,5,'56449e4ef21a23c718fba4255628033ccd63542ecc6726603303da0078b158af',0,'','','',0,'idle',0,0,'','',0);
CREATE TABLE seals (
    id        TEXT PRIMARY KEY,
    run_id    TEXT NOT NULL,
    first_seq BIGINT NOT NULL,
    last_seq  BIGINT NOT NULL,
    head      TEXT NOT NULL,
    sealed_us BIGINT NOT NULL,
    signer    TEXT NOT NULL,
    signature TEXT NOT NULL
);
INSERT INTO "seals" VALUES('haltwire:operator:1','haltwire:operator',1,10,'bfaa61a6a42d88cf4f16a697e0d98ab992b004fa0c83fb09fc69d965a8045e79',1798951403262898,'833033a97211d16ecf7aef5ace39ffcceff374bc29ac793ec4db0a49f4da7766','d3f06cd35f641992950ebfbf85209bb9d87724061f7797f0f5902b631ab80deb766ce17ac1b68ce7c578c64ca864efb4aef6f46f373007fc8b791dcaaf0e8d0c');
INSERT INTO "seals" VALUES('073ac79d-9488-43c8-9a25-3ebb069d09f2:1','073ac79d-9488-43c8-9a25-3ebb069d09f2',1,4,'bbd16428187b1faad3eb618456d84772f01088a78ac7515e171b11dd1f2c7db3',1798951403262898,'833033a97211d16ecf7aef5ace39ffcceff374bc29ac793ec4db0a49f4da7766','d1849b2ceb253a8e69c13fcf34262d0454588502c08cbe48dd1f49b5b35a57bf6a66669b534c47059e234a85ae02f77b99f385df3dd1ac89fd3b7014f2c6cf02');
INSERT INTO "seals" VALUES('7879f475-de85-4892-a413-21918c16a9c4:1','7879f475-de85-4892-a413-21918c16a9c4',1,3,'2ec06a28d62647a8bdb4403bb023acec54d0585cd21bd51890a79ef92f82f543',1798951403262898,'833033a97211d16ecf7aef5ace39ffcceff374bc29ac793ec4db0a49f4da7766','55b1b7de4f92c023d692a8a7cc6d8064915696438467937dfb9a7368235f05ea0aa4a31536eabfe9647a08adeb8307ec2762a37182b0ebe75428507558dcf802');
INSERT INTO "seals" VALUES('d2ca2120-873f-4a32-8206-d3c9caab0310:1','d2ca2120-873f-4a32-8206-d3c9caab0310',1,3,'df77480d228231f6c26f3461dff15f4e8d34b34b37910fe250d0e96df8a36448',1798951403262898,'833033a97211d16ecf7aef5ace39ffcceff374bc29ac793ec4db0a49f4da7766','cab9d04e05d6a4ba8ef0f5c1f5730490cf368b114b77d25fb8c09489774e3eb7eb801bded0ee33149bf18248188db6f6bc9ee84ac95f64497d30423736ce0407');
INSERT INTO "seals" VALUES('0a80ab33-f0b3-449e-befd-026eed59a7a2:1','0a80ab33-f0b3-449e-befd-026eed59a7a2',1,2,'6777dac26f720feb72237d12ea58c36c8e116457f43248408d56bede0f8280d7',1798951403262898,'833033a97211d16ecf7aef5ace39ffcceff374bc29ac793ec4db0a49f4da7766','fdebbeb2662bedc23cd97ac393d58280f2087fda6d52b36a238642edef40fa2f424d0392ad73ea47b691d8e9046f07cc3985d49342b39641fcc9f71ab2af8b08');
INSERT INTO "seals" VALUES('r:1','r',1,5,'56449e4ef21a23c718fba4255628033ccd63542ecc6726603303da0078b158af',1798951403262898,'833033a97211d16ecf7aef5ace39ffcceff374bc29ac793ec4db0a49f4da7766','d3920050571c45d3bf0222be71aa54b98c9dc9da24c2c6538611c9a5059bcfc10b0d27b616cb9245acf5486263d7596c4b0c8627adf59e0a7adc44e22088db00');
INSERT INTO "seals" VALUES('f8005c87-91ee-49d5-aa86-41156fbb232f:1','f8005c87-91ee-49d5-aa86-41156fbb232f',1,21,'f5f32e0b5d6a1e64f6a0392707f6f3b335854de445cda1c1dd3a0ba76ea1c0b0',1798951413276918,'833033a97211d16ecf7aef5ace39ffcceff374bc29ac793ec4db0a49f4da7766','ced2bfc2712ba657a072fe6fc2aa73343afc7c2441709a25797627602149efa446e3c286333b800e0813342711b05cff307d0646b1fb9c27adff6241777fc10d');
INSERT INTO "seals" VALUES('330218d6-438d-4d21-985a-66561b10e29d:1','330218d6-438d-4d21-985a-66561b10e29d',1,2,'125e923d2a9a1b0da113333a18fa612e3adfb8f32a1d8cb6addd7388022790e8',1798951413276918,'833033a97211d16ecf7aef5ace39ffcceff374bc29ac793ec4db0a49f4da7766','142eff99cc3fa4ddae2a9695cf11dd3f938a883ab196094e7190109b15c7f3c0bf06f247d6aaed6572b804a81aef0747f28ef3c30012d1d9ec54a75fb40bb807');
INSERT INTO "seals" VALUES('24d8acf0-ec19-4f23-9e53-d23c76a5f84f:1','24d8acf0-ec19-4f23-9e53-d23c76a5f84f',1,3,'89334e833f0ae2ce9f1763f68a6b770b3875246723943968d7fe07525d422f2c',1798951413276918,'833033a97211d16ecf7aef5ace39ffcceff374bc29ac793ec4db0a49f4da7766','19ea1a802096ee1194f4096c8d0337e174d89985dbade8ea043924ec14b9060de8a93631bd87f7b9f9f3f6d5ae2dc07ff299ae29d253ecee2ae4efeffd4a2207');
INSERT INTO "seals" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b:1','8c0d79ce-b405-501d-83f6-7c1251da681b',1,4,'1a63d87144ceaa8f76a16e876aa2ed58e268e0dfd4c9690ee307d8282de9cbf8',1798951413276918,'833033a97211d16ecf7aef5ace39ffcceff374bc29ac793ec4db0a49f4da7766','7cc6446cadf9fb18759826da4042647dc5c2967d0f09af2fbe12942d2d93b6247bffba5e9da3900eee22992633bf36b21c454ea2227b9b2df408d1bef2f1500c');
INSERT INTO "seals" VALUES('98b4fe30-5afa-574b-bae9-5066e81e1bb5:1','98b4fe30-5afa-574b-bae9-5066e81e1bb5',1,2,'acbea6696a7f6fa03004ebf9043dd14425482fa82c66d7568dfd1462517b2c06',1798951413276918,'833033a97211d16ecf7aef5ace39ffcceff374bc29ac793ec4db0a49f4da7766','5e32d4ffd5c25c6e771361713b7a4bbddbabea287d3943e410ce72da6c9df88e5266c3b7b081505777d8f20ec2ab285bafaab84af7992955c05b85cbc27b9c01');
INSERT INTO "seals" VALUES('b18410d2-26d2-4ea7-8e89-7ddae38240b1:1','b18410d2-26d2-4ea7-8e89-7ddae38240b1',1,1,'38ee507831b3f54fc7751a7dceea2e159eb2e773122cdf76231fbacc1b7e656c',1798951413276918,'833033a97211d16ecf7aef5ace39ffcceff374bc29ac793ec4db0a49f4da7766','a0c14d9a235e4a04dbf7303adec6035bc8287c0d4fc8dc85a4d43a43be31bca154480ddd7103c19dfaff2e39e772500b54a4fb18c04c2c4d64c5fdd2c39eb202');
INSERT INTO "seals" VALUES('af3e3f80-e596-4af7-9854-62fcae4959dc:1','af3e3f80-e596-4af7-9854-62fcae4959dc',1,1,'38c24469de542b102d3b020abb3fdc33ad6e0fec8bb779bee18016259d0d20c2',1798951413276918,'833033a97211d16ecf7aef5ace39ffcceff374bc29ac793ec4db0a49f4da7766','994e015883893b230f0e1eb11858d32669eca09a6a32f4a1b86b6426288a444856527a7a033387c11aa953436ef42dbc0821cfda8d923922366fea2615085509');
INSERT INTO "seals" VALUES('cc90b213-fd9e-4ff7-98a0-33083091d7cc:1','cc90b213-fd9e-4ff7-98a0-33083091d7cc',1,1,'d27da53d2c6ca630c1be2868d3092458a628ac3fe7affc49c44927f6a572f12d',1798951413276918,'833033a97211d16ecf7aef5ace39ffcceff374bc29ac793ec4db0a49f4da7766','76a0ea98c6571666a82a04e4926cba642e13d485dee3fb26bb513292cf3b00af87dde237b43b0f3267c5c174ce631bdd44aa387607f3cdca4ca545bbe4c36402');
CREATE TABLE sightings (
    id     TEXT PRIMARY KEY,
    run_id TEXT NOT NULL
, expires_us BIGINT NOT NULL DEFAULT 0);
INSERT INTO "sightings" VALUES('298f2722974396217b3bc37693786f6b','073ac79d-9488-43c8-9a25-3ebb069d09f2',1799556202309242);
INSERT INTO "sightings" VALUES('ef259ea40523f1aeba9ff6715f2b34c9','f8005c87-91ee-49d5-aa86-41156fbb232f',1799556202314316);
INSERT INTO "sightings" VALUES('f7a664fd423303057b39b04a43a6fa1b','7879f475-de85-4892-a413-21918c16a9c4',1799556202361120);
INSERT INTO "sightings" VALUES('f03b800d99fff479fd62fda8f60584e6','330218d6-438d-4d21-985a-66561b10e29d',1799556202376705);
INSERT INTO "sightings" VALUES('d28db563f053674678120094f74dd086','24d8acf0-ec19-4f23-9e53-d23c76a5f84f',1799556202393923);
INSERT INTO "sightings" VALUES('08e7f897fe6c0f938b4b3d519d6551fa','f8005c87-91ee-49d5-aa86-41156fbb232f',1799556202432643);
INSERT INTO "sightings" VALUES('1b5685841d47957fdd5d480ef0c7c1af','f8005c87-91ee-49d5-aa86-41156fbb232f',1799556202432643);
INSERT INTO "sightings" VALUES('668d869756a17bf1272171b3b6d1fb44','f8005c87-91ee-49d5-aa86-41156fbb232f',1799556202500016);
CREATE TABLE spend (
    id            TEXT PRIMARY KEY,
    day           BIGINT NOT NULL,
    key           TEXT NOT NULL,
    team          TEXT NOT NULL,
    provider      TEXT NOT NULL,
    model         TEXT NOT NULL,
    run_id        TEXT NOT NULL,
    calls         BIGINT NOT NULL,
    input_tokens  BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    nanos         BIGINT NOT NULL
);
INSERT INTO "spend" VALUES('20821:5761f0505116e2a905294e53abf76ede',20821,'ada','research','anthropic','test-msg','073ac79d-9488-43c8-9a25-3ebb069d09f2',1,13,1,54000);
INSERT INTO "spend" VALUES('20821:9afc5c9a8284f9a867201d4cca8bbfb5',20821,'ada','research','openai','test-chat','f8005c87-91ee-49d5-aa86-41156fbb232f',1,11,0,22000);
INSERT INTO "spend" VALUES('20821:066bf0e51ac3501be41713a0fb8b824d',20821,'ada','research','openai','test-chat','7879f475-de85-4892-a413-21918c16a9c4',1,9,1,28000);
INSERT INTO "spend" VALUES('20821:6cbf5a5b3e0736b9cb896f72cbefd7c5',20821,'ada','research','openai','test-chat','330218d6-438d-4d21-985a-66561b10e29d',1,11,1,32000);
INSERT INTO "spend" VALUES('20821:c27af20df76bdac3a531980c9dfbe485',20821,'ada','research','openai','test-chat','24d8acf0-ec19-4f23-9e53-d23c76a5f84f',1,10,0,20000);
INSERT INTO "spend" VALUES('20821:d5425b10fdc3f406faad01c6b321e9ec',20821,'ada','research','openai','test-embed','f8005c87-91ee-49d5-aa86-41156fbb232f',1,1,0,100);
INSERT INTO "spend" VALUES('20821:3b005df636033f6bb210c47b3946d66e',20821,'ada','research','unknown','test-chat','f8005c87-91ee-49d5-aa86-41156fbb232f',1,0,100,1000000);
INSERT INTO "spend" VALUES('20781:3d2154dcbe6c1e78afe67e31f3ecb7a7',20781,'ada','research','openai','gpt-4o','r',1,10,5,250000000);
CREATE TABLE takes (
    id           TEXT PRIMARY KEY,
    tape_id      TEXT NOT NULL,
    request_hash TEXT NOT NULL,
    form         TEXT NOT NULL,
    holder       TEXT NOT NULL,
    attempt      BIGINT NOT NULL,
    fate         TEXT NOT NULL,
    began        BIGINT NOT NULL,
    ended        BIGINT NOT NULL,
    horizon      BIGINT NOT NULL,
    size_bytes   BIGINT NOT NULL
);
INSERT INTO "takes" VALUES('3901e3a7-567d-494c-b2ab-926ef6943750','330218d6-438d-4d21-985a-66561b10e29d','79736c3a19329b2c4d03f2d3df0f888e9c3e794f8541493ace71c3c5b417d686','plain','b4a6d1e2239e3441',1,'kept',1,2,4611686018427387904,740);
CREATE TABLE tapes (
    id          TEXT PRIMARY KEY,
    attempt     BIGINT NOT NULL,
    clock       BIGINT NOT NULL,
    horizon     BIGINT NOT NULL,
    diverged_in BIGINT NOT NULL,
    last_write  BIGINT NOT NULL,
    replies     BIGINT NOT NULL,
    size_bytes  BIGINT NOT NULL,
    replayed    BIGINT NOT NULL,
    too_large   BIGINT NOT NULL
);
INSERT INTO "tapes" VALUES('330218d6-438d-4d21-985a-66561b10e29d',1,2,0,1,0,1,740,0,0);
CREATE TABLE teams (
    id            TEXT PRIMARY KEY,
    daily_nanos   BIGINT NOT NULL,
    monthly_nanos BIGINT NOT NULL
);
INSERT INTO "teams" VALUES('research',0,500000000000);
CREATE TABLE unclaimed_calls (
    id         TEXT PRIMARY KEY,
    calls      BIGINT NOT NULL,
    expires_us BIGINT NOT NULL
);
INSERT INTO "unclaimed_calls" VALUES('937bf09756d7e07838ce91817fa72ca0',1,1798955002427023);
CREATE INDEX runs_by_age ON runs (created_us, id);
CREATE INDEX runs_by_key ON runs (key, created_us, id);
CREATE INDEX runs_by_parent ON runs (parent_id, created_us, id) WHERE parent_id <> '';
CREATE INDEX runs_open ON runs (created_us, id) WHERE halt_reason = '' AND ending = '';
CREATE INDEX runs_halted ON runs (created_us, id) WHERE halt_reason <> '';
CREATE INDEX runs_failed ON runs (created_us, id) WHERE ending = 'failed';
CREATE INDEX runs_by_name ON runs (substr(name, 1, 64), created_us, id);
CREATE INDEX runs_unsealed ON runs (unsealed_us, id) WHERE unsealed_us > 0;
CREATE INDEX approvals_by_age ON approvals (created_us, id);
CREATE INDEX approvals_by_state ON approvals (state, created_us, id);
CREATE INDEX approvals_by_run ON approvals (run_id, created_us, id);
CREATE INDEX held_replies_by_run ON held_replies (run_id, request_hash, id);
CREATE INDEX held_replies_by_expiry ON held_replies (expires_us);
CREATE INDEX kept_calls_by_expiry ON kept_calls (expires_us);
CREATE INDEX seals_by_run ON seals (run_id, first_seq);
CREATE INDEX notices_by_subject ON notices (subject);
CREATE INDEX deliveries_by_notice ON deliveries (notice_id, channel);
CREATE INDEX parked_calls_by_expiry ON parked_calls (expires_us);
CREATE INDEX takes_by_request ON takes (tape_id, request_hash, fate, attempt DESC, began);
CREATE INDEX nonces_by_expiry ON nonces (expires_us);
CREATE INDEX activities_by_expiry ON activities (expires_us);
CREATE INDEX spend_by_day ON spend (day, model, key, team);
CREATE INDEX runs_by_halt_reason ON runs (halt_reason) WHERE halt_reason <> '';
CREATE INDEX unclaimed_calls_by_expiry ON unclaimed_calls (expires_us);
CREATE INDEX conversations_by_expiry ON conversations (expires_us);
CREATE INDEX sightings_by_expiry ON sightings (expires_us);
COMMIT;
