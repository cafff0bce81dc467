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
INSERT INTO "activities" VALUES('419839212db4a67019e435d9b94a9dc40383471b55320c8b29f8dbec9c273b16','8c0d79ce-b405-501d-83f6-7c1251da681b',1798992782193727,1798906382193727,1798906382198556,0,'','{"call_id":"a13c1b3e-ea9f-4f62-a790-5aeb73673e94","digest":"86e93495e02ef7a966d0851e07873420f41970aa53b10dd6502e45d4c3078526","side_effect":"","arguments":{},"is_expected":false}','','');
INSERT INTO "activities" VALUES('e7f1d709a267bd99a8c835e3a3fd8f07cba430ca6b31f6ab53bcfd3c28650828','98b4fe30-5afa-574b-bae9-5066e81e1bb5',1798992782214660,1798906382214660,0,0,'','{"call_id":"4e189ee6-15d2-4b63-94bd-1677cc5bdafb","digest":"0009e5a5579dad260d8ac9620654072a20a95504c29a13a8ecccaa5ff431ec24","side_effect":"","arguments":{},"is_expected":false}','','');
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
INSERT INTO "approvals" VALUES('f1d06f17-3abf-47d4-be66-a0fb398bd6b7','4e7f95f5-e996-4a30-982c-66d37ebdc66b','ada','7191c709e73bcb094b1d006eef75c0119ee5bf4e01dceffe0f5bc21707b2986c','{"id":"f1d06f17-3abf-47d4-be66-a0fb398bd6b7","step":0,"tool":"deploy","status":"pending","side_effect":"write","arguments":{"to":"approve"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','approved',1798906381954126,1798992781961323,'ada',1,'operator','','Planned.',1798906381961323,1798906381966850);
INSERT INTO "approvals" VALUES('f6ecdf89-a089-4899-815e-f968cdeb0b47','4e7f95f5-e996-4a30-982c-66d37ebdc66b','ada','8fc6398ff978df561b14e3f439ce81b8f22404c752bae1c1627626dc041d4e71','{"id":"f6ecdf89-a089-4899-815e-f968cdeb0b47","step":0,"tool":"deploy","status":"pending","side_effect":"write","arguments":{"to":"deny"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','denied',1798906381970780,1798992781970780,'ada',1,'operator','','Planned.',1798906381977787,0);
INSERT INTO "approvals" VALUES('72f44bdb-9191-4b29-b9fb-a1ca1d0218d4','2d2ae87f-3fd4-4a3f-838c-7329907496c6','ada','5b2100f572bcb8acb4458eda7607c9bd1348bfe127383cf9e3472f914be76454','{"id":"72f44bdb-9191-4b29-b9fb-a1ca1d0218d4","step":1,"tool":"deploy","status":"pending","arguments":{"to":"production"},"door":"proxy","model":"test-chat","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','pending',1798906382113890,1798992782113890,'ada',1,'','','',0,0);
CREATE TABLE askings (
    id          TEXT PRIMARY KEY,
    approval_id TEXT NOT NULL
);
INSERT INTO "askings" VALUES('5b2100f572bcb8acb4458eda7607c9bd1348bfe127383cf9e3472f914be76454','72f44bdb-9191-4b29-b9fb-a1ca1d0218d4');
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
INSERT INTO "checkpoints" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b:5','4e7f95f5-e996-4a30-982c-66d37ebdc66b','drafted',3,24,1,76000,'{"page": 2}',1798906381922004);
CREATE TABLE conduct (
    id          TEXT PRIMARY KEY,
    tools_json  TEXT NOT NULL,
    marks_json  TEXT NOT NULL,
    last_digest TEXT NOT NULL,
    repeats     BIGINT NOT NULL
, released_json TEXT NOT NULL DEFAULT '[]');
INSERT INTO "conduct" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b','{"deploy":1,"build":2}','[]','',0,'[]');
INSERT INTO "conduct" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b','{"read":1}','[]','194f74758f2f706c5523f90e8494f4b6',1,'[]');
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
INSERT INTO "counts" VALUES('haltwire:counts','{"verdicts prompt redact":1,"overhead 0.025":2,"overhead sum_us":51236,"overhead 0.01":3,"verdicts call block":1,"verdicts call approve":3,"verdicts call redact":1,"refusals loop_budget_exceeded":1,"verdicts call allow":3,"overhead 0.005":1,"verdicts result block":1}');
CREATE TABLE deferred_spans (
    id        TEXT PRIMARY KEY,
    key       TEXT NOT NULL,
    behind_us BIGINT NOT NULL,
    call_json TEXT NOT NULL
);
INSERT INTO "deferred_spans" VALUES('a9736d77bcedb7db53c949bf6a86f77d','ada',1798906382221915,'{"id":"cdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd-cdcdcdcdcdcdcdcd","caller":{"key":"ada","role":"agent","scope":""},"run_id":"4e7f95f5-e996-4a30-982c-66d37ebdc66b","period_id":"day:2027-01-02:ada","provider":"unknown","model":"test-chat","charge":{"outcome":"ok","nanos":1000000,"usage":{"output":100},"source":"otlp"},"same_as":["span:cdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd:cdcdcdcdcdcdcdcd","nested:cdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd:cdcdcdcdcdcdcdcd"],"covers":["trace:cdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd"],"step":0}');
CREATE TABLE deliveries (
    id        TEXT PRIMARY KEY,
    notice_id TEXT NOT NULL,
    channel   TEXT NOT NULL,
    attempts  BIGINT NOT NULL,
    due_us    BIGINT NOT NULL,
    receipt   TEXT NOT NULL
);
INSERT INTO "deliveries" VALUES('log approval.pending:f1d06f17-3abf-47d4-be66-a0fb398bd6b7','approval.pending:f1d06f17-3abf-47d4-be66-a0fb398bd6b7','log',1,0,'');
INSERT INTO "deliveries" VALUES('log approval.pending:f6ecdf89-a089-4899-815e-f968cdeb0b47','approval.pending:f6ecdf89-a089-4899-815e-f968cdeb0b47','log',1,0,'');
INSERT INTO "deliveries" VALUES('webhook:8c805672a94296bee32c945a698db821 approval.pending:f1d06f17-3abf-47d4-be66-a0fb398bd6b7','approval.pending:f1d06f17-3abf-47d4-be66-a0fb398bd6b7','webhook:8c805672a94296bee32c945a698db821',1,0,'');
INSERT INTO "deliveries" VALUES('webhook:8c805672a94296bee32c945a698db821 approval.pending:f6ecdf89-a089-4899-815e-f968cdeb0b47','approval.pending:f6ecdf89-a089-4899-815e-f968cdeb0b47','webhook:8c805672a94296bee32c945a698db821',1,0,'');
INSERT INTO "deliveries" VALUES('log approval.pending:72f44bdb-9191-4b29-b9fb-a1ca1d0218d4','approval.pending:72f44bdb-9191-4b29-b9fb-a1ca1d0218d4','log',1,0,'');
INSERT INTO "deliveries" VALUES('webhook:8c805672a94296bee32c945a698db821 approval.pending:72f44bdb-9191-4b29-b9fb-a1ca1d0218d4','approval.pending:72f44bdb-9191-4b29-b9fb-a1ca1d0218d4','webhook:8c805672a94296bee32c945a698db821',3,1798906418260309,'');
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
INSERT INTO "events" VALUES('haltwire:operator',1,1798906381805728,'opened','','',0,0,0,'{"key":"operator","name":"operator","budget":{"nanos":0,"tokens":0,"loops":0,"seconds":0}}','09076359b031d25a9bf940a561c73b7edba84ca1925abf48aa28c5edfce11d53');
INSERT INTO "events" VALUES('haltwire:operator',2,1798906381805728,'configured','','',0,0,0,'{"change":"policy_set","by":"operator","name":"careful","spec_json":"{\"name\":\"careful\",\"budget\":{\"tokens\":0,\"dollars\":0,\"loops\":0,\"seconds\":0},\"toolAllowlist\":[],\"approvalPolicy\":{\"requireFor\":[]},\"unattended\":[\"build\"],\"rules\":[{\"name\":\"no-wipe\",\"tool\":\"shell\",\"when\":\"args.command == \\\"rm\\\"\",\"then\":\"block\"},{\"name\":\"ask\",\"tool\":\"deploy\",\"then\":\"approve\",\"reason\":\"Ask first.\"},{\"name\":\"private\",\"when\":\"result.contains(\\\"private\\\")\",\"then\":\"block\"}],\"redact\":[\"email\"],\"repeatLimit\":5,\"mode\":\"enforce\",\"allowUnbounded\":false,\"createdAt\":null,\"updatedAt\":null}"}','f1ea5ef4e2d036672c72f010c50263b5752362d4329d2128c3032c73d3a2b83b');
INSERT INTO "events" VALUES('haltwire:operator',3,1798906381820778,'configured','','',0,0,0,'{"change":"team_set","by":"operator","team":{"id":"research","daily_nanos":0,"monthly_nanos":500000000000}}','37f2b28e1e1f48b82f74f90d2da6831479875de976ff52f8f101e4a70cfa12b5');
INSERT INTO "events" VALUES('haltwire:operator',4,1798906381831055,'configured','','',0,0,0,'{"change":"key_created","by":"operator","key":{"id":"gone","role":"agent","team":"","policy":"","daily_nanos":-1,"monthly_nanos":-1,"created_us":1798906381831055,"revoked_us":0,"public_key":"","did":""}}','710517b526133d8b41a793ba622847aeed8d11b572094521bb72e1e5b04b2b93');
INSERT INTO "events" VALUES('haltwire:operator',5,1798906381838680,'configured','','',0,0,0,'{"change":"key_revoked","by":"operator","key":{"id":"gone","role":"agent","team":"","policy":"","daily_nanos":-1,"monthly_nanos":-1,"created_us":1798906381831055,"revoked_us":1798906381838680,"public_key":"","did":""}}','645beffeef4e1395ac19cc43d3566ad509c4b4ab9c23e384fcbdb9c7333a252a');
INSERT INTO "events" VALUES('haltwire:operator',6,1798906381845436,'configured','','',0,0,0,'{"change":"key_created","by":"operator","key":{"id":"ada","role":"agent","team":"research","policy":"careful","daily_nanos":20000000000,"monthly_nanos":-1,"created_us":1798906381845436,"revoked_us":0,"public_key":"","did":""}}','e0e9bd006d630ef12225ed08a13235c41caf1d61652ed746330fc7167653e3eb');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',1,1798906381853006,'opened','','',0,0,0,'{"key":"ada","name":"parent","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0},"metadata":{"customer":"Zoë''s"}}','8e40c2f20fff4fbc2f293663edaf069f0ae3c86e4c4152def8a2680f4fcd0f64');
INSERT INTO "events" VALUES('70ce1077-7644-4642-b2c6-748510ca8418',1,1798906381860876,'opened','','',0,0,0,'{"key":"ada","name":"child","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0},"parent_id":"4e7f95f5-e996-4a30-982c-66d37ebdc66b"}','78b88bc939206c293244bcff63aaa8554329270dca41d6ca378beb90794c3ed3');
INSERT INTO "events" VALUES('70ce1077-7644-4642-b2c6-748510ca8418',2,1798906381882885,'verdict','','',0,0,0,'{"id":"1055ec5c-27cd-4638-98a6-b8e4a54e41ed","step":0,"tool":"prompt to test-msg","status":"approved","arguments":{},"door":"proxy","model":"test-msg","verdict":"redact","policy":"careful","rule":"redact","stage":"prompt","masked":{"email":1}}','e2d1cd3bb28da33494ced8f96c7bb6d23ac2d2948b5cd3816fd87b10728f74c5');
INSERT INTO "events" VALUES('70ce1077-7644-4642-b2c6-748510ca8418',3,1798906381892972,'charge','anthropic','test-msg',13,1,54000,'{"id":"9a4fbb09c82d4f00-1","step":1,"period_id":"day:2027-01-02:ada","held_nanos":15675000,"charge":{"outcome":"ok","nanos":54000,"usage":{"input":13,"output":1},"response_id":"reply_1"},"team":"research"}','84411eaeb80c263d69e9b783b94e6b76619bd0fc3c9067efa7d62b4566442e63');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',2,1798906381903924,'charge','openai','test-chat',11,0,22000,'{"id":"9a4fbb09c82d4f00-2","step":2,"period_id":"day:2027-01-02:ada","held_nanos":10575000,"charge":{"outcome":"ok","nanos":22000,"usage":{"input":11},"response_id":"reply_2"},"team":"research"}','fcf1cccea1eb683f20ffa3747ec20ef03d6c7bb69f5862dc053e094a6c75827d');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',3,1798906381912251,'tool_call','','',0,0,0,'{"id":"520b847f-1e2b-4616-995f-14f3c50f5c6a","step":2,"tool":"shell","status":"blocked","arguments":{"command":"rm"},"door":"proxy","model":"test-chat","verdict":"block","policy":"careful","rule":"no-wipe","reason":"The rule ''no-wipe'' does not allow this."}','24d566fcfdf7f17a37f40e9481d0e90922ec5a194243809ec442348b47753ddb');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',4,1798906381918839,'step','','',0,0,0,'{"step":3}','0b4a237567d589f64ad1afbe5c4ec09570d115b91c95860a73804b445c66a882');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',5,1798906381922004,'checkpoint','','',0,0,0,'{"name":"drafted","step":3,"sha256":"434b08a0574c38fc3bcd93b139dc1ce48f1a0b8d3912dec2a31d34d7cda477cd"}','24be584aad3da4a7d40223d4b6e198d6f0ba588ae9adce927138a1b85ffa837a');
INSERT INTO "events" VALUES('70ce1077-7644-4642-b2c6-748510ca8418',4,1798906381926082,'finished','','',0,0,0,'{"by":"ada","ending":"failed","reason":"No luck."}','67349156ce36caa570f68c3612531d5dc4a572ed2a6b0dfbd387ffda92d9647c');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',6,1798906381947760,'token_issued','','',0,0,0,'{"by":"ada"}','3eeb1ff5c25fb0c11409bd5e6c08ed5fef1162f4f09af43394845f30f522ba66');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',7,1798906381954126,'approval_asked','','',0,0,0,'{"call":{"id":"f1d06f17-3abf-47d4-be66-a0fb398bd6b7","step":0,"tool":"deploy","status":"pending","side_effect":"write","arguments":{"to":"approve"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."},"by":"ada"}','4f9d847c576e228120b866dc72878f4b7ccb0f6f0b3218da0c0648c74387735f');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',8,1798906381961323,'approval_decided','','',0,0,0,'{"id":"f1d06f17-3abf-47d4-be66-a0fb398bd6b7","state":"approved","by":"operator","reason":"Planned.","on_behalf_of":""}','8d64d467f88b399291b1c0982238e6d827454bde53e77e12048a3c9619c03550');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',9,1798906381961323,'tool_call','','',0,0,0,'{"id":"f1d06f17-3abf-47d4-be66-a0fb398bd6b7","step":0,"tool":"deploy","status":"approved","side_effect":"write","arguments":{"to":"approve"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','34fcc74488bc7004fd4305bf9a324f3ca5b22ed4c1cc034c5dc464edc362810c');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',10,1798906381966850,'approval_used','','',0,0,0,'{"id":"f1d06f17-3abf-47d4-be66-a0fb398bd6b7"}','9f0ab7f7c899092cb036565fc78c4609d0329512df6ed7efea0fe9c53691c07b');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',11,1798906381970780,'approval_asked','','',0,0,0,'{"call":{"id":"f6ecdf89-a089-4899-815e-f968cdeb0b47","step":0,"tool":"deploy","status":"pending","side_effect":"write","arguments":{"to":"deny"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."},"by":"ada"}','769076631f1007b713e81562e3d301fb452a4fc8a15fe691dc61130da0d1ac9f');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',12,1798906381977787,'approval_decided','','',0,0,0,'{"id":"f6ecdf89-a089-4899-815e-f968cdeb0b47","state":"denied","by":"operator","reason":"Planned.","on_behalf_of":""}','1fb8ac40fa94b71b3c357ae02670e11a58b67156632e7e2194fe90de7c514de0');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',13,1798906381977787,'tool_call','','',0,0,0,'{"id":"f6ecdf89-a089-4899-815e-f968cdeb0b47","step":0,"tool":"deploy","status":"denied","side_effect":"write","arguments":{"to":"deny"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','c1189c492dc592f69eee836074216a494e48d646ec104ffa94675c0ca0eb0579');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',14,1798906381989810,'tool_call','','',0,0,0,'{"id":"6b873a4b-62ab-4ff6-bfef-e4f70c5be334","step":3,"tool":"build","status":"approved","side_effect":"tool","arguments":{},"door":"mcp","verdict":"redact","policy":"careful","rule":"redact"}','e910ee35f3cf7cf44ee335f6929b726eecc163ec248ff1a7bd62ffee4a2e7df5');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',15,1798906382004978,'tool_result','','',0,0,0,'{"id":"6b873a4b-62ab-4ff6-bfef-e4f70c5be334","outcome":"input_required","millis":13}','f840888dc01274237f1eb8b68e0461d0eb5ff29faa409f2e3e5bd2ae6f66ba9c');
INSERT INTO "events" VALUES('a15c2829-78c4-4803-8f46-80a81cc61f8f',1,1798906382008770,'opened','','',0,0,0,'{"key":"ada","name":"halted","budget":{"nanos":0,"tokens":0,"loops":1,"seconds":0}}','b8befa50289f94c90966d02fc26e182bfe7e4ccbaed6d7e72d40a297527df61b');
INSERT INTO "events" VALUES('a15c2829-78c4-4803-8f46-80a81cc61f8f',2,1798906382020711,'charge','openai','test-chat',9,1,28000,'{"id":"9a4fbb09c82d4f00-3","step":1,"period_id":"day:2027-01-02:ada","held_nanos":10547500,"charge":{"outcome":"ok","nanos":28000,"usage":{"input":9,"output":1},"response_id":"reply_3"},"team":"research"}','52de7c89ef1f8580dffc62a6df715ed4e57774ba46cc318a1e4d63eb4429858b');
INSERT INTO "events" VALUES('a15c2829-78c4-4803-8f46-80a81cc61f8f',3,1798906382026012,'halted','','',0,0,0,'{"reason":"loop_budget_exceeded"}','55e2c76529836104499fa41fe930027df841241e1331795f8e7729fbfc28d652');
INSERT INTO "events" VALUES('4ede00a7-eda6-4db9-bc4f-8ea169bf4f1c',1,1798906382033327,'opened','','',0,0,0,'{"key":"ada","name":"cancelled","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0}}','d735f0062c67ed8a76777b2addd3bce1ad56347e69f834a5226cbbc2a8623a29');
INSERT INTO "events" VALUES('4ede00a7-eda6-4db9-bc4f-8ea169bf4f1c',2,1798906382036913,'extended','','',0,0,0,'{"by":"operator","budget":{"nanos":2000000000,"tokens":0,"loops":0,"seconds":0},"reason":""}','2fa672ee92eab690b6ab79afc1b1ecaaff0f39e19055a126f1a731df604d6485');
INSERT INTO "events" VALUES('4ede00a7-eda6-4db9-bc4f-8ea169bf4f1c',3,1798906382040728,'cancelled','','',0,0,0,'{"by":"ada","reason":""}','0cea460595c3433defa0a6106f3e69333112307bc1b7fdee45535866268a4bf1');
INSERT INTO "events" VALUES('haltwire:operator',7,1798906382043298,'configured','','',0,0,0,'{"change":"stopped","by":"operator","reason":"A drill."}','7738336fe75f831b9eeaf1bb197e6df2692163df4892fe128c017afaf5754fa8');
INSERT INTO "events" VALUES('haltwire:operator',8,1798906382046391,'configured','','',0,0,0,'{"change":"unstopped","by":"operator","reason":""}','e32433838f4efd43eb84359d94c667531f6b183aced41c36b92918e5dbe72d5a');
INSERT INTO "events" VALUES('0b2dc939-d39e-404a-bb9d-fd3cddbfc5c6',1,1798906382050009,'opened','','',0,0,0,'{"key":"ada","name":"recorded","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0},"tape_id":"0b2dc939-d39e-404a-bb9d-fd3cddbfc5c6"}','fd720b29dcba9366d3bd46f3bee2e1ab9441c9cf8376bbdc1b2a582fc411354f');
INSERT INTO "events" VALUES('0b2dc939-d39e-404a-bb9d-fd3cddbfc5c6',2,1798906382064828,'charge','openai','test-chat',11,1,32000,'{"id":"9a4fbb09c82d4f00-5","step":1,"period_id":"day:2027-01-02:ada","held_nanos":10567500,"charge":{"outcome":"ok","nanos":32000,"usage":{"input":11,"output":1},"response_id":"reply_4"},"team":"research"}','629be180b3395b49102920398c087a7c374b39f686e8f4eb19d4175148801e7f');
INSERT INTO "events" VALUES('2d2ae87f-3fd4-4a3f-838c-7329907496c6',1,1798906382097243,'opened','','',0,0,0,'{"key":"ada","name":"held","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0}}','ceb531f35641a3ad0a81897b79208db427840a7dc3691196f4391f6e87bc7a34');
INSERT INTO "events" VALUES('2d2ae87f-3fd4-4a3f-838c-7329907496c6',2,1798906382109635,'charge','openai','test-chat',10,0,20000,'{"id":"9a4fbb09c82d4f00-6","step":1,"period_id":"day:2027-01-02:ada","held_nanos":10560000,"charge":{"outcome":"ok","nanos":20000,"usage":{"input":10},"response_id":"reply_5"},"team":"research"}','e7727114560ccba25b66293b5066aedc66c9ff46349b73e47171c73fcc9c9965');
INSERT INTO "events" VALUES('2d2ae87f-3fd4-4a3f-838c-7329907496c6',3,1798906382113890,'approval_asked','','',0,0,0,'{"call":{"id":"72f44bdb-9191-4b29-b9fb-a1ca1d0218d4","step":1,"tool":"deploy","status":"pending","arguments":{"to":"production"},"door":"proxy","model":"test-chat","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."},"by":"ada"}','1f8bd2deaaa906c164b01f917994f5f8d8dcc39ada82c2520e4598c49a7c15c1');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',16,1798906382133214,'tool_call','','',0,0,0,'{"id":"d9ef7e74-78f8-4ae3-ae1c-df9407406d95","step":3,"tool":"build","status":"approved","arguments":{},"door":"api","verdict":"allow"}','6898230425b44e3e104b1886892e5fa5f1b41a983524ee6b5457acc5822e95cf');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',17,1798906382141158,'once','','',0,0,0,'{"name":"notes","state":"begun"}','2138ec6484ba6ec82485bc8e91d5fa55aae3b9a8f6c939dc5d7b03bdd5ab7130');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',18,1798906382143034,'once','','',0,0,0,'{"name":"notes","state":"finished","sha256":"080a9ed428559ef602668b4c00f114f1a11c3f6b02a435f0bdc154578e4d7f22"}','abbc6173d4cf4294f7790d1b11e52144e6225e991468a51f9ccc0f1bc30dfb43');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',19,1798906382145593,'note','','',0,0,0,'{"name":"reviewed","detail":{"by":"ada"},"by":"ada"}','8ddaf25e73368f774c03562f9949b69a8bc41cd0c25734e8896a30dd56a9c27d');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',20,1798906382154756,'charge','openai','test-embed',1,0,100,'{"id":"9a4fbb09c82d4f00-7","step":4,"period_id":"day:2027-01-02:ada","held_nanos":16600,"charge":{"outcome":"ok","nanos":100,"usage":{"input":1}},"team":"research"}','3f29def78fa3d84049d67d283cb2f589696d47b30d6dc843a4ff22274dd0eabc');
INSERT INTO "events" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',21,1798906382165060,'charge','unknown','test-chat',0,100,1000000,'{"id":"otlp:abababababababababababababababab-abababababababab","step":5,"period_id":"day:2027-01-02:ada","held_nanos":0,"charge":{"outcome":"ok","nanos":1000000,"usage":{"output":100},"source":"otlp"},"team":"research"}','4e77f347d787aca3bc6780efb18d7b1a9221931d59cce8e6b98d32b5da3aaf9a');
INSERT INTO "events" VALUES('haltwire:operator',9,1798906382166960,'configured','','',0,0,0,'{"change":"key_created","by":"operator","key":{"id":"helper","role":"agent","team":"","policy":"careful","daily_nanos":-1,"monthly_nanos":-1,"created_us":1798906382166960,"revoked_us":0,"public_key":"","did":""}}','d0d9dcf6a9516d10efdf242a86d4f720bce08334a5b1bff2c20f83338082ba23');
INSERT INTO "events" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b',1,1798906382189565,'opened','','',0,0,0,'{"key":"helper","name":"Support","budget":{"nanos":5000000000,"tokens":0,"loops":100,"seconds":3600},"metadata":{"workflow_id":"flow","run_id":"run"}}','59f4f3f44595ca2ec47bc338a0f1e06e100aeee1384da4887e4e66e649d4e385');
INSERT INTO "events" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b',2,1798906382191161,'tool_call','','',0,0,0,'{"id":"a13c1b3e-ea9f-4f62-a790-5aeb73673e94","step":0,"tool":"read","status":"approved","arguments":{},"door":"openbox","verdict":"allow"}','e02f6e508fccd074b40a7432d88b54272d863ae9981bdc8bd0fe569ec6ceb1e0');
INSERT INTO "events" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b',3,1798906382199819,'tool_result','','',0,0,0,'{"id":"a13c1b3e-ea9f-4f62-a790-5aeb73673e94","outcome":"ok","millis":5}','1f4eeb2a0611a88813b21e0c0fd564f5e192b03c50c31a80ce99b8557948c09d');
INSERT INTO "events" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b',4,1798906382200943,'verdict','','',0,0,0,'{"id":"408b6fe8-814f-4e2e-ad0d-ad33b619284d","step":0,"tool":"result of read","status":"blocked","arguments":{},"door":"openbox","verdict":"block","policy":"careful","rule":"private","reason":"The rule ''private'' does not allow this.","stage":"result"}','6222728dea96f923920cba6be76e661a597475e81ecbe82b49cfc85ae322b19d');
INSERT INTO "events" VALUES('haltwire:operator',10,1798906382205363,'configured','','',0,0,0,'{"change":"key_created","by":"operator","key":{"id":"bot","role":"agent","team":"","policy":"","daily_nanos":-1,"monthly_nanos":-1,"created_us":1798906382205363,"revoked_us":0,"public_key":"A6EHv/POEL4dcN0Y50vAmWfk1jCbpQ1fHdyGZBJVMbg=","did":"did:aip:2f1c9c1e-6a0b-4c57-9d55-0f6f2b1a7e10"}}','590c01f3bb65da998ada8b6dbeba3fb2a9bd6c10574f206decfd1532cfb4fe04');
INSERT INTO "events" VALUES('98b4fe30-5afa-574b-bae9-5066e81e1bb5',1,1798906382210411,'opened','','',0,0,0,'{"key":"bot","name":"Support","budget":{"nanos":5000000000,"tokens":0,"loops":100,"seconds":3600},"metadata":{"workflow_id":"flow","run_id":"run"}}','5b5ac2e10729a412a69a6dfd78ae75bac283d6045ff4c5a9efb7f37340bdb5f8');
INSERT INTO "events" VALUES('98b4fe30-5afa-574b-bae9-5066e81e1bb5',2,1798906382212799,'tool_call','','',0,0,0,'{"id":"4e189ee6-15d2-4b63-94bd-1677cc5bdafb","step":0,"tool":"search","status":"approved","arguments":{},"door":"openbox","verdict":"allow"}','6deeaa48daa6b67e1486dd21e6bdd0dc58a4815a41998c15e86ca1fd43e83047');
INSERT INTO "events" VALUES('8223aa3c-6a4c-4d65-8287-f8e96d18313c',1,1798906382217844,'opened','','',0,0,0,'{"key":"ada","name":"crashed","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0}}','48dc7792a304584761a88452c01b56d5bd0d7379d072d9f673bd41ceeed91a28');
INSERT INTO "events" VALUES('r',1,1795450380666300,'opened','','',0,0,0,'{"key":"ada","name":"","budget":{"nanos":0,"tokens":0,"loops":0,"seconds":0}}','91ac3171e9770643e4daf449fb7c0fffe2b3c077cfb2364d2faf7a9b0677f875');
INSERT INTO "events" VALUES('r',2,1795450380666300,'charge','openai','gpt-4o',10,5,250000000,'{"id":"riskkernel:r:1","step":1,"period_id":"day:2026-11-23:ada","held_nanos":250000000,"charge":{"outcome":"ok","nanos":250000000,"usage":{"input":10,"output":5}},"team":"research"}','53a7111847a44173b72fd5b8f69142e99e36beec9e941aac5da019341a96171a');
INSERT INTO "events" VALUES('r',3,1795450380666300,'tool_call','','',0,0,0,'{"id":"tool_calls-1","step":1,"tool":"deploy","status":"approved","side_effect":"write","arguments":{},"door":"mcp"}','102af72b0f525e83dd9db6ec44388ad7aad899c957a58a33e60ae3dd93c67b65');
INSERT INTO "events" VALUES('r',4,1798906382694527,'imported','','',0,0,0,'{"id":"r","loops":1}','356b1b98e87a7eff6080ef54ca7a0bb56f2efd085b6ee1b41433bcc73722fbb4');
INSERT INTO "events" VALUES('r',5,1798906382694527,'finished','','',0,0,0,'{"by":"riskkernel","ending":"idle","reason":""}','91abef300b78f119d6ad26355fb162cf11293a4a1efa609f025cc9ce2701a067');
CREATE TABLE facts (
    id         TEXT PRIMARY KEY,
    namespace  TEXT NOT NULL,
    name       TEXT NOT NULL,
    value      TEXT NOT NULL,
    run_id     TEXT NOT NULL,
    key        TEXT NOT NULL,
    updated_us BIGINT NOT NULL
);
INSERT INTO "facts" VALUES('12ae32cb1ec02d01eda3581b127c1feea4d451ec23463726f72c43d64c710968f6b602cd653b4de8adee1b556240a829','','release','1.2','','ada',1798906381935169);
CREATE TABLE held_replies (
    id           TEXT PRIMARY KEY,
    run_id       TEXT NOT NULL,
    request_hash TEXT NOT NULL,
    expires_us   BIGINT NOT NULL,
    sealed       TEXT NOT NULL
);
INSERT INTO "held_replies" VALUES('a3ea4795-f84e-4208-9e25-782141061fe7','2d2ae87f-3fd4-4a3f-838c-7329907496c6','a6f452fad9fb088bc75fe52c7b4578c0f8fe3f7f9fb682a13d73e09143fcbb4e',1799079182123850,'8rwoA8pINihomjF5ZqyyOrVYesoU3qIzRMF+mCvJYgXE8ywGrtJfA6g+BWp5aGM5w7/Eq8y5pI6tKjmW+2SJe5qRfz+e6HGuFmDiZQlyu45MO92RhBcOSndmlT9huqKOiGX/cBIg7mTwyUsjDd4RJvyHKx/kbIRTWPdgtOTMS9WrL18CnFg1e/aPqwb2esyRe7HrlkNnJHsBqDOtAU98Z9IRlMSOA/F9aVYXhqKl6a2EYGQYUd4CLLKY8Gjd4TaR5QIa9eOSVOupca815ilqfMaAtG4yiBiqKDKDkbR5rd++j13S5XFqA5STaJwyv1j07dq9ggOuOx/QoQet3yPsjvU6WrHttuC9lSwSZEfQJh5XYYtpCtDekWAqJwLZBPP2JY/BESys+K8GFzn7MtKS9ZB7C/O/uW1vt020OkWmfId7Rj6H3wTkCvew575jaB19qh52/qiNUJWaoBilFpjdLUkuj4+bzNNuDTul4hGfO3a9Od3ootqxNas1/MdsYh0EoNUudc+yFdUL9r0dGPBMLxDxrWQJocj5hdEhrmseH4zlUI0dcQ2N/KcvE4w/u3fBZvL8IPzhvv2dvfqe9RGdTmHsgde1SjpLGih4mG4yLYIxmOUo9cgBxkHQqnLoWEU12QWTSnrR/O9G/g5kE7lytRRVLamIs3kPBiyijECjSPARk7vS02mjvQrccl0RzqEHtLGkv4l4ETgIr7QxbHvac8soHLxOYrKqLNM2zjHFMrUBSIEvQk2oDD6TayeRXq4F+ZyHCDCBRcFq5PHw4xrlkFvAbe4xIVkwYjAKpIZKc98HPageNNlRqntph77h34G8Cm6R7MMvUR3Mh7OnNUQdjOBdV12YK2/9GG5LLO5+5hCFZvwe7Zxey+M7SI5VBvkjaxcK5PmdX/uXwquMuIyH3gly6AL8yGLKeQnrh3h0t1b4otKuA3uG5v+60oof0TlfhoVrqR/ljPyYHvW3BngKQk0wPbkguZSRPuuQu3B1Z5NcuWfW+HSqaEQKC8XYQleNBI+aXwm7QM/K/Tn+Ovl3bVhkG8e2ILfUX1QAOC2Fc08psDDxr5oF/eibzlIabyKMW9mKNebnvQTL5dpiKaoe2dCeMGF41RYIoKI40t+EyoVke7M3OZ1ZmZwQylbCNb7yU7djh4vubMb9OWkvb+6qaDfsdiS3YFe8ruNYNh0epbFuSe6j6aDgzVWP9qI3lZbPMpLu1xdyNr7QH10vm2j9bgPbK7F0py4Cl+b3gowu8JiGdN2wQvAmxJY8gMHevduQZN1Igd6TW04U+hrQOBJjYKOLpXy1Q/h9u0aM8S+5Mg/9cWuUJyFDZyuIsxdsks4=');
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
INSERT INTO "holds" VALUES('9a4fbb09c82d4f00-8','9a4fbb09c82d4f00','8223aa3c-6a4c-4d65-8287-f8e96d18313c','day:2027-01-02:ada',1,'openai','test-chat',10557500,223,1000,0,0,1798906382221915,0,'research');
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
INSERT INTO "imports" VALUES('run:r','2026-11-23T16:13:00.666300789Z','ada','(''running'', '''', 0, ''2026-11-23T16:13:00.666300789Z'')',1,1,0,1,0);
INSERT INTO "imports" VALUES('file:49152@1798906382239848264','','','',0,0,0,0,0);
CREATE TABLE kept_calls (
    id         TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL,
    calls_json TEXT NOT NULL,
    expires_us BIGINT NOT NULL
);
INSERT INTO "kept_calls" VALUES('94954f6b677eaf5358e3e3b6389392a2a16db9608cc9712839f7c9f78b3fa1f9','4e7f95f5-e996-4a30-982c-66d37ebdc66b','[[{"id":"call_reply_2_1","name":"shell","arguments":{"command":"rm"},"unreadable":false,"namespace":"","kind":"function_call"},"The rule ''no-wipe'' does not allow this."]]',1801498381914601);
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
INSERT INTO "keys" VALUES('gone','853e1c2080beb17d9bb09f9db1aea4cefe59114e20364a5d1c67a893803dcc9a','agent','','',-1,-1,1798906381831055,1798906381838680,'','');
INSERT INTO "keys" VALUES('ada','32fb5d5f37ec781b3bfbfa4c74607fbd13d669b04bd459b8ea95627c9721ecbf','agent','research','careful',20000000000,-1,1798906381845436,0,'','');
INSERT INTO "keys" VALUES('helper','46a94c4b0e6bc2f42eb171f08f6e509450f750aac169e134c3cc6b79bc4d6c7b','agent','','careful',-1,-1,1798906382166960,0,'','');
INSERT INTO "keys" VALUES('bot','d5966c1030829627b3fee90d345e6faf7efec11e6fe70bd4c23657beff72f413','agent','','',-1,-1,1798906382205363,0,'A6EHv/POEL4dcN0Y50vAmWfk1jCbpQ1fHdyGZBJVMbg=','did:aip:2f1c9c1e-6a0b-4c57-9d55-0f6f2b1a7e10');
CREATE TABLE leases (
    id         TEXT PRIMARY KEY,
    renewed_us BIGINT NOT NULL
);
INSERT INTO "leases" VALUES('9a4fbb09c82d4f00',1798906393889294);
CREATE TABLE migrations (version BIGINT PRIMARY KEY);
INSERT INTO "migrations" VALUES(1);
INSERT INTO "migrations" VALUES(2);
INSERT INTO "migrations" VALUES(3);
CREATE TABLE nonces (
    id         TEXT PRIMARY KEY,
    request_id TEXT NOT NULL,
    expires_us BIGINT NOT NULL
);
INSERT INTO "nonces" VALUES('f248fefbdb1c9ba3c45a7b0e85cdf0b1fc5c41af5920a42a58164a59fe3de148','40ff1d896c8446a48cf45680d6f38f59',1798906982206542);
CREATE TABLE notices (
    id          TEXT PRIMARY KEY,
    topic       TEXT NOT NULL,
    subject     TEXT NOT NULL,
    detail_json TEXT NOT NULL,
    created_us  BIGINT NOT NULL
);
INSERT INTO "notices" VALUES('approval.pending:f1d06f17-3abf-47d4-be66-a0fb398bd6b7','approval.pending','f1d06f17-3abf-47d4-be66-a0fb398bd6b7','{}',1798906381954126);
INSERT INTO "notices" VALUES('approval.decided:f1d06f17-3abf-47d4-be66-a0fb398bd6b7','approval.decided','f1d06f17-3abf-47d4-be66-a0fb398bd6b7','{}',1798906381961323);
INSERT INTO "notices" VALUES('approval.pending:f6ecdf89-a089-4899-815e-f968cdeb0b47','approval.pending','f6ecdf89-a089-4899-815e-f968cdeb0b47','{}',1798906381970780);
INSERT INTO "notices" VALUES('approval.decided:f6ecdf89-a089-4899-815e-f968cdeb0b47','approval.decided','f6ecdf89-a089-4899-815e-f968cdeb0b47','{}',1798906381977787);
INSERT INTO "notices" VALUES('approval.pending:72f44bdb-9191-4b29-b9fb-a1ca1d0218d4','approval.pending','72f44bdb-9191-4b29-b9fb-a1ca1d0218d4','{}',1798906382113890);
CREATE TABLE once_steps (
    id          TEXT PRIMARY KEY,
    run_id      TEXT NOT NULL,
    name        TEXT NOT NULL,
    begun_us    BIGINT NOT NULL,
    result_json TEXT NOT NULL
);
INSERT INTO "once_steps" VALUES('41fe09ac01027024f36c38da83c223b471925afc17d37cd12bad2049a53d6196','4e7f95f5-e996-4a30-982c-66d37ebdc66b','notes',1798906382141158,'[1]');
CREATE TABLE parked_calls (
    id         TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL,
    call_id    TEXT NOT NULL,
    call_json  TEXT NOT NULL,
    expires_us BIGINT NOT NULL,
    claimed    BIGINT NOT NULL
);
INSERT INTO "parked_calls" VALUES('f7b73036c5b7e989fe86116cbfbcc7e4','4e7f95f5-e996-4a30-982c-66d37ebdc66b','6b873a4b-62ab-4ff6-bfef-e4f70c5be334','{"id":"6b873a4b-62ab-4ff6-bfef-e4f70c5be334","tool":"build","side_effect":"tool","arguments":{},"digest":"0a63314ef90f88847bc5ae77023256d3890b2d433d563e290afbdf6f74793c81","redact":[{"name":"email","pattern":""}],"started_us":1798906381990801}',1798992781995818,0);
CREATE TABLE passes (
    id           TEXT PRIMARY KEY,
    key_digest   TEXT NOT NULL,
    expires_us   BIGINT NOT NULL,
    proof_digest TEXT NOT NULL
);
INSERT INTO "passes" VALUES('c4d4450a93384a0cff9268e8131d93e97c1565bfe4f23beabf874691cefbe5f2','bb9eb5cb050bfe8f8cbbe72d7be6abafcfe72f7297d39919373f7b70a6107176',1798906682147796,'');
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
INSERT INTO "periods" VALUES('day:2027-01-02:ada',20000000000,0,1156100,55,103,10557500,1223,1,0);
INSERT INTO "periods" VALUES('month:2027-01:ada',0,0,1156100,55,103,10557500,1223,1,0);
INSERT INTO "periods" VALUES('team-day:2027-01-02:research',0,0,1156100,55,103,10557500,1223,1,0);
INSERT INTO "periods" VALUES('team-month:2027-01:research',500000000000,0,1156100,55,103,10557500,1223,1,0);
INSERT INTO "periods" VALUES('day:2026-11-23:ada',0,0,250000000,10,5,0,0,0,0);
INSERT INTO "periods" VALUES('month:2026-11:ada',0,0,250000000,10,5,0,0,0,0);
INSERT INTO "periods" VALUES('team-day:2026-11-23:research',0,0,250000000,10,5,0,0,0,0);
INSERT INTO "periods" VALUES('team-month:2026-11:research',0,0,250000000,10,5,0,0,0,0);
CREATE TABLE policies (
    id         TEXT PRIMARY KEY,
    spec_json  TEXT NOT NULL,
    created_us BIGINT NOT NULL,
    updated_us BIGINT NOT NULL
);
INSERT INTO "policies" VALUES('careful','{"name":"careful","budget":{"tokens":0,"dollars":0,"loops":0,"seconds":0},"toolAllowlist":[],"approvalPolicy":{"requireFor":[]},"unattended":["build"],"rules":[{"name":"no-wipe","tool":"shell","when":"args.command == \"rm\"","then":"block"},{"name":"ask","tool":"deploy","then":"approve","reason":"Ask first."},{"name":"private","when":"result.contains(\"private\")","then":"block"}],"redact":["email"],"repeatLimit":5,"mode":"enforce","allowUnbounded":false,"createdAt":null,"updatedAt":null}',1798906381805728,1798906381805728);
CREATE TABLE recorded_replies (
    id     TEXT PRIMARY KEY,
    sealed TEXT NOT NULL
);
INSERT INTO "recorded_replies" VALUES('6e08a3b3-a3b7-4c97-a097-a0eab8cb3faa','5TQvtGPW30dhhpQZkEf/8cTKKRsdR5m38jeKqvi6TTWxqv0e+M1+dARQsE/rnHMGydM+Z/wllJMPtgpMs7Auvuk7hgsYxSLtj8pJNgAZP7/c1Ss0vBF8QzMKAyGzs4PRndGceMLwRyno9o/ZXhoIR8UQIfKotGO455NhO2xENEtQsso5KsUd313Ga0bqPe5ey/2qYFOCsKUbqx1Uz1JkXbvtRjEF/ZlnbCoEUjzAawBik43phkhawQEE3LZUziQPqsVi2AaeX5GBUIZkTTuQWFPplc4TznZr31mr7uJj1Sz0oKtWkdPUigJX6w1IcaC/rNHBE66d559CxSv9v0gVhqpurJ2OwiPp4HBk1R8PR9HL5sH7z5h4ive4ttPHhjZMh7o/XdaFG8OxBEz4DsilqR7uQFqyPZQ/6KcEeNHnJcsl3k08xhIfLtUS7iibg6j7WXFHGfx31sjXi9JK7+hQrdDNPo9dRVlJlAaGgpn0oAchy12f4whCA8LIp+XqH6kgNVG2QV5hGzCKOMeS/VEvADfXKbapZtBUpAKOokhm1fRkL/sAl+ALbPVpbV68Ufm084o6+ulbLTNmtAPi2/SbPV5yN7Z6vrPmLGrAnd3dPhN97mVUzf+xZqpixzlrTZaGMS1XMz5ZhWF3F16lTKRrWlnqguFmqtjMjRVA4sARe9XfmnoqksxiYYrj5Kfh6+FEZbfKZSCKSkSvwNqwL6VEF6OZ4iAjnF1r1Klr');
CREATE TABLE run_tokens (
    id         TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL,
    key        TEXT NOT NULL,
    key_digest TEXT NOT NULL
);
INSERT INTO "run_tokens" VALUES('1ca6b3990cd56b6fdc4e59a0668687bdc0e4d0ad91fa3b0b05a09fb757ff37e3','4e7f95f5-e996-4a30-982c-66d37ebdc66b','ada','32fb5d5f37ec781b3bfbfa4c74607fbd13d669b04bd459b8ea95627c9721ecbf');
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
, unsealed_us BIGINT NOT NULL DEFAULT 0, parent_id TEXT NOT NULL DEFAULT '', lineage TEXT NOT NULL DEFAULT '', policy TEXT NOT NULL DEFAULT '', by_operator BIGINT NOT NULL DEFAULT 0, ending TEXT NOT NULL DEFAULT '', pending_approvals BIGINT NOT NULL DEFAULT 0, checkpoint_seq BIGINT NOT NULL DEFAULT 0, tape_id TEXT NOT NULL DEFAULT '', end_reason TEXT NOT NULL DEFAULT '');
INSERT INTO "runs" VALUES('haltwire:operator',0,0,0,0,0,0,0,0,'operator','operator','{}',0,0,1798906381805728,1798906382205363,0,'',0,'','',0,10,'590c01f3bb65da998ada8b6dbeba3fb2a9bd6c10574f206decfd1532cfb4fe04',0,'','','',0,'completed',0,0,'','');
INSERT INTO "runs" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b',1000000000,0,1076100,25,101,0,0,0,'ada','parent','{"customer":"Zoë''s"}',0,0,1798906381853006,1798906382165060,5,'',0,'','',0,21,'4e77f347d787aca3bc6780efb18d7b1a9221931d59cce8e6b98d32b5da3aaf9a',0,'','','',0,'',0,5,'','');
INSERT INTO "runs" VALUES('70ce1077-7644-4642-b2c6-748510ca8418',1000000000,0,54000,13,1,0,0,0,'ada','child','{}',0,0,1798906381860876,1798906381926082,1,'',0,'','',0,4,'67349156ce36caa570f68c3612531d5dc4a572ed2a6b0dfbd387ffda92d9647c',0,'4e7f95f5-e996-4a30-982c-66d37ebdc66b','4e7f95f5-e996-4a30-982c-66d37ebdc66b','',0,'failed',0,0,'','No luck.');
INSERT INTO "runs" VALUES('a15c2829-78c4-4803-8f46-80a81cc61f8f',0,0,28000,9,1,0,0,0,'ada','halted','{}',1,0,1798906382008770,1798906382026012,1,'loop_budget_exceeded',0,'','',0,3,'55e2c76529836104499fa41fe930027df841241e1331795f8e7729fbfc28d652',0,'','','',0,'',0,0,'','');
INSERT INTO "runs" VALUES('4ede00a7-eda6-4db9-bc4f-8ea169bf4f1c',2000000000,0,0,0,0,0,0,0,'ada','cancelled','{}',0,0,1798906382033327,1798906382040728,0,'cancelled',1798906382040728,'','',0,3,'0cea460595c3433defa0a6106f3e69333112307bc1b7fdee45535866268a4bf1',0,'','','',0,'',0,0,'','');
INSERT INTO "runs" VALUES('0b2dc939-d39e-404a-bb9d-fd3cddbfc5c6',1000000000,0,32000,11,1,0,0,0,'ada','recorded','{}',0,0,1798906382050009,1798906382064828,1,'',0,'','',0,2,'629be180b3395b49102920398c087a7c374b39f686e8f4eb19d4175148801e7f',0,'','','',0,'',0,0,'0b2dc939-d39e-404a-bb9d-fd3cddbfc5c6','');
INSERT INTO "runs" VALUES('2d2ae87f-3fd4-4a3f-838c-7329907496c6',1000000000,0,20000,10,0,0,0,0,'ada','held','{}',0,0,1798906382097243,1798906382113890,1,'',0,'','',0,3,'1f8bd2deaaa906c164b01f917994f5f8d8dcc39ada82c2520e4598c49a7c15c1',0,'','','',0,'',1,0,'','');
INSERT INTO "runs" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b',5000000000,0,0,0,0,0,0,0,'helper','Support','{"workflow_id":"flow","run_id":"run"}',100,3600,1798906382189565,1798906382200943,0,'',0,'','',0,4,'6222728dea96f923920cba6be76e661a597475e81ecbe82b49cfc85ae322b19d',0,'','','',0,'',0,0,'','');
INSERT INTO "runs" VALUES('98b4fe30-5afa-574b-bae9-5066e81e1bb5',5000000000,0,0,0,0,0,0,0,'bot','Support','{"workflow_id":"flow","run_id":"run"}',100,3600,1798906382210411,1798906382212799,0,'',0,'','',0,2,'6deeaa48daa6b67e1486dd21e6bdd0dc58a4815a41998c15e86ca1fd43e83047',0,'','','',0,'',0,0,'','');
INSERT INTO "runs" VALUES('8223aa3c-6a4c-4d65-8287-f8e96d18313c',1000000000,0,0,0,0,10557500,1223,1,'ada','crashed','{}',0,0,1798906382217844,1798906382221915,1,'',0,'','',0,1,'48dc7792a304584761a88452c01b56d5bd0d7379d072d9f673bd41ceeed91a28',0,'','','',0,'',0,0,'','');
INSERT INTO "runs" VALUES('r',0,0,250000000,10,5,0,0,0,'ada','','{}',0,0,1795450380666300,1795450380666300,1,'',0,'','',0,5,'91abef300b78f119d6ad26355fb162cf11293a4a1efa609f025cc9ce2701a067',0,'','','',0,'idle',0,0,'','');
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
INSERT INTO "seals" VALUES('haltwire:operator:1','haltwire:operator',1,10,'590c01f3bb65da998ada8b6dbeba3fb2a9bd6c10574f206decfd1532cfb4fe04',1798906382796133,'98bd12c8702c12423a7530aed314dfc367cc570879ab04ce2a3914ada71c8f19','ad21eec1f0cc0cfeb096ede893d6704ad346520a1ec1e303bf22d303fdee6c88e5a2f61bf67c7f0c840aa9e8a65c47c7bdf208a740dde98f24ef8a10517d7803');
INSERT INTO "seals" VALUES('70ce1077-7644-4642-b2c6-748510ca8418:1','70ce1077-7644-4642-b2c6-748510ca8418',1,4,'67349156ce36caa570f68c3612531d5dc4a572ed2a6b0dfbd387ffda92d9647c',1798906382796133,'98bd12c8702c12423a7530aed314dfc367cc570879ab04ce2a3914ada71c8f19','5785a1a2a3b712b31129a844644c9199405c4c3a4ca8f0d116985cf3fbe2e94604dbdaa395e84aad375a9a55ba61a8c0437fbcec61995d4b9197e27f3014d90b');
INSERT INTO "seals" VALUES('a15c2829-78c4-4803-8f46-80a81cc61f8f:1','a15c2829-78c4-4803-8f46-80a81cc61f8f',1,3,'55e2c76529836104499fa41fe930027df841241e1331795f8e7729fbfc28d652',1798906382796133,'98bd12c8702c12423a7530aed314dfc367cc570879ab04ce2a3914ada71c8f19','e60f45f6821a51de22ec721509b624b7e78d39122c051d479cdafeac28fb66aad8fa14b2a0148cf2bd9c7dc71b71523b56c564f62d8941f23d4b4813bdd1180b');
INSERT INTO "seals" VALUES('4ede00a7-eda6-4db9-bc4f-8ea169bf4f1c:1','4ede00a7-eda6-4db9-bc4f-8ea169bf4f1c',1,3,'0cea460595c3433defa0a6106f3e69333112307bc1b7fdee45535866268a4bf1',1798906382796133,'98bd12c8702c12423a7530aed314dfc367cc570879ab04ce2a3914ada71c8f19','c28c08c3aa5d8a244f1701c5c3c89494b2dbba78a27711bd174ef414569e9cf314af48355105398941dd758ee9e7c45baf103f696c4b790c0259e968437a7e04');
INSERT INTO "seals" VALUES('r:1','r',1,5,'91abef300b78f119d6ad26355fb162cf11293a4a1efa609f025cc9ce2701a067',1798906382796133,'98bd12c8702c12423a7530aed314dfc367cc570879ab04ce2a3914ada71c8f19','8a34814112e4b647558bcb4651cef4cd3b995f95ebe5593b5246df40df99d2e1a7a68ee3095bf0c8f6a20f3218f59162b2644222d5ef8f940698358b5d111905');
INSERT INTO "seals" VALUES('4e7f95f5-e996-4a30-982c-66d37ebdc66b:1','4e7f95f5-e996-4a30-982c-66d37ebdc66b',1,21,'4e77f347d787aca3bc6780efb18d7b1a9221931d59cce8e6b98d32b5da3aaf9a',1798906392858893,'98bd12c8702c12423a7530aed314dfc367cc570879ab04ce2a3914ada71c8f19','58d09aa28751d84c6fa6336c5f17ed986bfc9edfdba6c9481cdb522726ffc294e606fb3c42d43df19b6b43c6ad4f0baf6859caecb25db253f814a00ff8ddfd0b');
INSERT INTO "seals" VALUES('0b2dc939-d39e-404a-bb9d-fd3cddbfc5c6:1','0b2dc939-d39e-404a-bb9d-fd3cddbfc5c6',1,2,'629be180b3395b49102920398c087a7c374b39f686e8f4eb19d4175148801e7f',1798906392858893,'98bd12c8702c12423a7530aed314dfc367cc570879ab04ce2a3914ada71c8f19','8fbf6ecfe48c2897e1a19521396883c2ab8077e617de7410f16947852aaee58afbc689dfd42318dc7baa638a442bc49b1383a45f02ad30181d610db95b4cbc03');
INSERT INTO "seals" VALUES('2d2ae87f-3fd4-4a3f-838c-7329907496c6:1','2d2ae87f-3fd4-4a3f-838c-7329907496c6',1,3,'1f8bd2deaaa906c164b01f917994f5f8d8dcc39ada82c2520e4598c49a7c15c1',1798906392858893,'98bd12c8702c12423a7530aed314dfc367cc570879ab04ce2a3914ada71c8f19','df1a29160d965b8266a7ab4ecd43aa95d412741179c17a5921ca3eb5e3b253c7bfc416b6d742b79f21c540e1c52cb0d347461d996d9d33928c716e777abe7802');
INSERT INTO "seals" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b:1','8c0d79ce-b405-501d-83f6-7c1251da681b',1,4,'6222728dea96f923920cba6be76e661a597475e81ecbe82b49cfc85ae322b19d',1798906392858893,'98bd12c8702c12423a7530aed314dfc367cc570879ab04ce2a3914ada71c8f19','3952f731ba84efe8194bed5c6f2b0364be2a27b2644290c51c590264f7f15de982f2a9cbe708efacebe82e4dc86f931c99a2993efc42d0fc0eae589e27b9020e');
INSERT INTO "seals" VALUES('98b4fe30-5afa-574b-bae9-5066e81e1bb5:1','98b4fe30-5afa-574b-bae9-5066e81e1bb5',1,2,'6deeaa48daa6b67e1486dd21e6bdd0dc58a4815a41998c15e86ca1fd43e83047',1798906392858893,'98bd12c8702c12423a7530aed314dfc367cc570879ab04ce2a3914ada71c8f19','92978a37034bc71f25e3cb4a884d690cd607f93d11db9d075a51dc6c048873f86a694f113ac8de88ae7d557353860931843f2e04bc2fb8281802231c0929f709');
INSERT INTO "seals" VALUES('8223aa3c-6a4c-4d65-8287-f8e96d18313c:1','8223aa3c-6a4c-4d65-8287-f8e96d18313c',1,1,'48dc7792a304584761a88452c01b56d5bd0d7379d072d9f673bd41ceeed91a28',1798906392858893,'98bd12c8702c12423a7530aed314dfc367cc570879ab04ce2a3914ada71c8f19','b10b428cf2414f3ecc5e1eb8a86dc7a8c4e3607ecd7642a4cfa9a1b3dc4df41ec3239d22af0eef18c352ca4eb93f7e232d8b36d7c931c96c0f1a5d6768459904');
CREATE TABLE sightings (
    id     TEXT PRIMARY KEY,
    run_id TEXT NOT NULL
);
INSERT INTO "sightings" VALUES('298f2722974396217b3bc37693786f6b','70ce1077-7644-4642-b2c6-748510ca8418');
INSERT INTO "sightings" VALUES('ef259ea40523f1aeba9ff6715f2b34c9','4e7f95f5-e996-4a30-982c-66d37ebdc66b');
INSERT INTO "sightings" VALUES('f7a664fd423303057b39b04a43a6fa1b','a15c2829-78c4-4803-8f46-80a81cc61f8f');
INSERT INTO "sightings" VALUES('f03b800d99fff479fd62fda8f60584e6','0b2dc939-d39e-404a-bb9d-fd3cddbfc5c6');
INSERT INTO "sightings" VALUES('d28db563f053674678120094f74dd086','2d2ae87f-3fd4-4a3f-838c-7329907496c6');
INSERT INTO "sightings" VALUES('f1b76f808d6e5a32fcc29801af7511aa','4e7f95f5-e996-4a30-982c-66d37ebdc66b');
INSERT INTO "sightings" VALUES('1b5685841d47957fdd5d480ef0c7c1af','4e7f95f5-e996-4a30-982c-66d37ebdc66b');
INSERT INTO "sightings" VALUES('668d869756a17bf1272171b3b6d1fb44','4e7f95f5-e996-4a30-982c-66d37ebdc66b');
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
INSERT INTO "spend" VALUES('20820:fb8d2e5fd861a054484c30c4486a9c6d',20820,'ada','research','anthropic','test-msg','70ce1077-7644-4642-b2c6-748510ca8418',1,13,1,54000);
INSERT INTO "spend" VALUES('20820:a4fe8e31e1513a5428fe95075d23f798',20820,'ada','research','openai','test-chat','4e7f95f5-e996-4a30-982c-66d37ebdc66b',1,11,0,22000);
INSERT INTO "spend" VALUES('20820:1856c62b822add215ef540e800191b8e',20820,'ada','research','openai','test-chat','a15c2829-78c4-4803-8f46-80a81cc61f8f',1,9,1,28000);
INSERT INTO "spend" VALUES('20820:fd6bb4bea0b91951dc98cc2eef812b3d',20820,'ada','research','openai','test-chat','0b2dc939-d39e-404a-bb9d-fd3cddbfc5c6',1,11,1,32000);
INSERT INTO "spend" VALUES('20820:09a63f0c6bf6b8dd34f5f2dbfb91d041',20820,'ada','research','openai','test-chat','2d2ae87f-3fd4-4a3f-838c-7329907496c6',1,10,0,20000);
INSERT INTO "spend" VALUES('20820:defdff6311fd50e6cc6e0f1288819867',20820,'ada','research','openai','test-embed','4e7f95f5-e996-4a30-982c-66d37ebdc66b',1,1,0,100);
INSERT INTO "spend" VALUES('20820:4f7c6e63d8464f0dcc318b6baf66f71f',20820,'ada','research','unknown','test-chat','4e7f95f5-e996-4a30-982c-66d37ebdc66b',1,0,100,1000000);
INSERT INTO "spend" VALUES('20780:63ac7b73f31b0d71a910fd2958d78441',20780,'ada','research','openai','gpt-4o','r',1,10,5,250000000);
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
INSERT INTO "takes" VALUES('6e08a3b3-a3b7-4c97-a097-a0eab8cb3faa','0b2dc939-d39e-404a-bb9d-fd3cddbfc5c6','ad5adeadbd20cbb14715b9013316e8672ca7d184d34df0969401edf3e01786dc','plain','9a4fbb09c82d4f00',1,'kept',1,2,4611686018427387904,740);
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
INSERT INTO "tapes" VALUES('0b2dc939-d39e-404a-bb9d-fd3cddbfc5c6',1,2,0,1,0,1,740,0,0);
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
INSERT INTO "unclaimed_calls" VALUES('937bf09756d7e07838ce91817fa72ca0',1,1798909982154756);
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
COMMIT;
