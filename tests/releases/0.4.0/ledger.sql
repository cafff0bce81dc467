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
INSERT INTO "activities" VALUES('419839212db4a67019e435d9b94a9dc40383471b55320c8b29f8dbec9c273b16','8c0d79ce-b405-501d-83f6-7c1251da681b',1799003762848927,1798917362848927,1798917362849880,0,'','{"call_id":"a0a65213-dee0-45a2-9a62-bbe559a329ff","digest":"86e93495e02ef7a966d0851e07873420f41970aa53b10dd6502e45d4c3078526","side_effect":"","arguments":{},"is_expected":false}','','');
INSERT INTO "activities" VALUES('e7f1d709a267bd99a8c835e3a3fd8f07cba430ca6b31f6ab53bcfd3c28650828','98b4fe30-5afa-574b-bae9-5066e81e1bb5',1799003762855783,1798917362855783,0,0,'','{"call_id":"1e7cc0f1-006e-4b74-aae2-bc3611ca01fd","digest":"0009e5a5579dad260d8ac9620654072a20a95504c29a13a8ecccaa5ff431ec24","side_effect":"","arguments":{},"is_expected":false}','','');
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
INSERT INTO "approvals" VALUES('1926fb85-d611-4688-9cfd-da8704a313c6','33499d46-be8f-4958-a497-bf66b932e043','ada','b49b696fa2cdcbc7ecc754df03d5175b0c3c627cc5408fe882d03ea7096bbf03','{"id":"1926fb85-d611-4688-9cfd-da8704a313c6","step":0,"tool":"deploy","status":"pending","side_effect":"write","arguments":{"to":"approve"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','approved',1798917362778910,1799003762780378,'ada',1,'operator','','Planned.',1798917362780378,1798917362781627);
INSERT INTO "approvals" VALUES('b375d475-e3a4-4031-80b1-e74a3db8aa4f','33499d46-be8f-4958-a497-bf66b932e043','ada','8955ebe57f9b5c96c25a163c5ddafdbd514e2910d9477f27f8048cb02388cd1b','{"id":"b375d475-e3a4-4031-80b1-e74a3db8aa4f","step":0,"tool":"deploy","status":"pending","side_effect":"write","arguments":{"to":"deny"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','denied',1798917362782551,1799003762782551,'ada',1,'operator','','Planned.',1798917362783775,0);
INSERT INTO "approvals" VALUES('9c4f9e07-9ab0-4b56-901a-475373fd9ccf','60c951d6-ce91-4b82-a4f4-d1475bc330e6','ada','4a15a7b565b5647f3cbed2cb9037b8b595013454f491df778daa435d73494e0c','{"id":"9c4f9e07-9ab0-4b56-901a-475373fd9ccf","step":1,"tool":"deploy","status":"pending","arguments":{"to":"production"},"door":"proxy","model":"test-chat","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','pending',1798917362812287,1799003762812287,'ada',1,'','','',0,0);
CREATE TABLE askings (
    id          TEXT PRIMARY KEY,
    approval_id TEXT NOT NULL
);
INSERT INTO "askings" VALUES('4a15a7b565b5647f3cbed2cb9037b8b595013454f491df778daa435d73494e0c','9c4f9e07-9ab0-4b56-901a-475373fd9ccf');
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
INSERT INTO "checkpoints" VALUES('33499d46-be8f-4958-a497-bf66b932e043:5','33499d46-be8f-4958-a497-bf66b932e043','drafted',3,24,1,76000,'{"page": 2}',1798917362775094);
CREATE TABLE conduct (
    id          TEXT PRIMARY KEY,
    tools_json  TEXT NOT NULL,
    marks_json  TEXT NOT NULL,
    last_digest TEXT NOT NULL,
    repeats     BIGINT NOT NULL
, released_json TEXT NOT NULL DEFAULT '[]');
INSERT INTO "conduct" VALUES('33499d46-be8f-4958-a497-bf66b932e043','{"deploy":1,"build":2}','[]','',0,'[]');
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
INSERT INTO "counts" VALUES('haltwire:counts','{"verdicts prompt redact":1,"overhead 0.0025":6,"overhead sum_us":7510,"verdicts call block":1,"verdicts call approve":3,"verdicts call redact":1,"refusals loop_budget_exceeded":1,"verdicts call allow":3,"verdicts result block":1}');
CREATE TABLE deferred_spans (
    id        TEXT PRIMARY KEY,
    key       TEXT NOT NULL,
    behind_us BIGINT NOT NULL,
    call_json TEXT NOT NULL
);
INSERT INTO "deferred_spans" VALUES('27e44105a975d720056af4199df9e9ce','ada',1798917362861318,'{"id":"cdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd-cdcdcdcdcdcdcdcd","caller":{"key":"ada","role":"agent","scope":""},"run_id":"33499d46-be8f-4958-a497-bf66b932e043","period_id":"day:2027-01-02:ada","provider":"unknown","model":"test-chat","charge":{"outcome":"ok","nanos":1000000,"usage":{"output":100},"source":"otlp"},"same_as":["span:cdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd:cdcdcdcdcdcdcdcd","nested:cdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd:cdcdcdcdcdcdcdcd"],"covers":["trace:cdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd"],"step":0}');
CREATE TABLE deliveries (
    id        TEXT PRIMARY KEY,
    notice_id TEXT NOT NULL,
    channel   TEXT NOT NULL,
    attempts  BIGINT NOT NULL,
    due_us    BIGINT NOT NULL,
    receipt   TEXT NOT NULL
);
INSERT INTO "deliveries" VALUES('log approval.pending:1926fb85-d611-4688-9cfd-da8704a313c6','approval.pending:1926fb85-d611-4688-9cfd-da8704a313c6','log',1,0,'');
INSERT INTO "deliveries" VALUES('log approval.pending:b375d475-e3a4-4031-80b1-e74a3db8aa4f','approval.pending:b375d475-e3a4-4031-80b1-e74a3db8aa4f','log',1,0,'');
INSERT INTO "deliveries" VALUES('log approval.pending:9c4f9e07-9ab0-4b56-901a-475373fd9ccf','approval.pending:9c4f9e07-9ab0-4b56-901a-475373fd9ccf','log',1,0,'');
INSERT INTO "deliveries" VALUES('webhook:89c6c01b59799cf127fbc23caf43c797 approval.pending:1926fb85-d611-4688-9cfd-da8704a313c6','approval.pending:1926fb85-d611-4688-9cfd-da8704a313c6','webhook:89c6c01b59799cf127fbc23caf43c797',1,0,'');
INSERT INTO "deliveries" VALUES('webhook:89c6c01b59799cf127fbc23caf43c797 approval.pending:b375d475-e3a4-4031-80b1-e74a3db8aa4f','approval.pending:b375d475-e3a4-4031-80b1-e74a3db8aa4f','webhook:89c6c01b59799cf127fbc23caf43c797',1,0,'');
INSERT INTO "deliveries" VALUES('webhook:89c6c01b59799cf127fbc23caf43c797 approval.pending:9c4f9e07-9ab0-4b56-901a-475373fd9ccf','approval.pending:9c4f9e07-9ab0-4b56-901a-475373fd9ccf','webhook:89c6c01b59799cf127fbc23caf43c797',3,1798917399151808,'');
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
INSERT INTO "events" VALUES('haltwire:operator',1,1798917362744510,'opened','','',0,0,0,'{"key":"operator","name":"operator","budget":{"nanos":0,"tokens":0,"loops":0,"seconds":0}}','5573270fa8909cc2805807f2e0dfce7d84db554a4f70bb2454ffdca79e0404be');
INSERT INTO "events" VALUES('haltwire:operator',2,1798917362744510,'configured','','',0,0,0,'{"change":"policy_set","by":"operator","name":"careful","spec_json":"{\"name\":\"careful\",\"budget\":{\"tokens\":0,\"dollars\":0,\"loops\":0,\"seconds\":0},\"toolAllowlist\":[],\"approvalPolicy\":{\"requireFor\":[]},\"unattended\":[\"build\"],\"rules\":[{\"name\":\"no-wipe\",\"tool\":\"shell\",\"when\":\"args.command == \\\"rm\\\"\",\"then\":\"block\"},{\"name\":\"ask\",\"tool\":\"deploy\",\"then\":\"approve\",\"reason\":\"Ask first.\"},{\"name\":\"private\",\"when\":\"result.contains(\\\"private\\\")\",\"then\":\"block\"}],\"redact\":[\"email\"],\"repeatLimit\":5,\"mode\":\"enforce\",\"allowUnbounded\":false,\"createdAt\":null,\"updatedAt\":null}"}','eb153dd70a0f125d5ae3a25e4e5b5b9bf74ade884d15a5d9e40c6640468cc021');
INSERT INTO "events" VALUES('haltwire:operator',3,1798917362746901,'configured','','',0,0,0,'{"change":"team_set","by":"operator","team":{"id":"research","daily_nanos":0,"monthly_nanos":500000000000}}','325d08aa103ab3065abe61e12833da56b01db7b498738c6c9d165c7bf079e2ce');
INSERT INTO "events" VALUES('haltwire:operator',4,1798917362748693,'configured','','',0,0,0,'{"change":"key_created","by":"operator","key":{"id":"gone","role":"agent","team":"","policy":"","daily_nanos":-1,"monthly_nanos":-1,"created_us":1798917362748693,"revoked_us":0,"public_key":"","did":""}}','6621ffd76d9ad7a22c7409ddb000b430343d71386bf437cbd32ed419dd2fc9bf');
INSERT INTO "events" VALUES('haltwire:operator',5,1798917362749859,'configured','','',0,0,0,'{"change":"key_revoked","by":"operator","key":{"id":"gone","role":"agent","team":"","policy":"","daily_nanos":-1,"monthly_nanos":-1,"created_us":1798917362748693,"revoked_us":1798917362749859,"public_key":"","did":""}}','d61014aaa695058ebd5aee9812aca2ae93fa7124e992f6db499b59cc617660b6');
INSERT INTO "events" VALUES('haltwire:operator',6,1798917362751038,'configured','','',0,0,0,'{"change":"key_created","by":"operator","key":{"id":"ada","role":"agent","team":"research","policy":"careful","daily_nanos":20000000000,"monthly_nanos":-1,"created_us":1798917362751038,"revoked_us":0,"public_key":"","did":""}}','ee1d8ccd43f2ecb527e7c07f87a96f452723cfa8f54ad7b08c12e5cf80b62284');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',1,1798917362752290,'opened','','',0,0,0,'{"key":"ada","name":"parent","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0},"metadata":{"customer":"Zoë''s"}}','f0d70d25c7531bae289fd9b6e872b985bf39a7d11bc48964b1264b8e91429804');
INSERT INTO "events" VALUES('c5e96f14-aa55-4c80-b77b-8213e0fe6d2e',1,1798917362753622,'opened','','',0,0,0,'{"key":"ada","name":"child","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0},"parent_id":"33499d46-be8f-4958-a497-bf66b932e043"}','6aad93bf4fed1d2aea9c59fdf02950ae826e712991543dd934737e29c830816b');
INSERT INTO "events" VALUES('c5e96f14-aa55-4c80-b77b-8213e0fe6d2e',2,1798917362763608,'verdict','','',0,0,0,'{"id":"3eb6fb5c-48c9-4506-b329-46d75f07075b","step":0,"tool":"prompt to test-msg","status":"approved","arguments":{},"door":"proxy","model":"test-msg","verdict":"redact","policy":"careful","rule":"redact","stage":"prompt","masked":{"email":1}}','e72425c30af40487c273f6f337263e4d45daa1d9dd5bdb7f5e9d70377dbb6e7e');
INSERT INTO "events" VALUES('c5e96f14-aa55-4c80-b77b-8213e0fe6d2e',3,1798917362766449,'charge','anthropic','test-msg',13,1,54000,'{"id":"a963aa11f3bb9199-1","step":1,"period_id":"day:2027-01-02:ada","held_nanos":15675000,"charge":{"outcome":"ok","nanos":54000,"usage":{"input":13,"output":1},"response_id":"reply_1"},"team":"research"}','cfee79d51002dbbbd5fa6bc7e1a1b77ded7b50830fa31835eff48428e5499683');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',2,1798917362769289,'charge','openai','test-chat',11,0,22000,'{"id":"a963aa11f3bb9199-2","step":2,"period_id":"day:2027-01-02:ada","held_nanos":10575000,"charge":{"outcome":"ok","nanos":22000,"usage":{"input":11},"response_id":"reply_2"},"team":"research"}','319f34bcac05e89b03999d5aa24baa323b19ffa37f592e195eb571697c54451b');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',3,1798917362772650,'tool_call','','',0,0,0,'{"id":"6e284fdc-c32c-46ab-90fe-231c67d67572","step":2,"tool":"shell","status":"blocked","arguments":{"command":"rm"},"door":"proxy","model":"test-chat","verdict":"block","policy":"careful","rule":"no-wipe","reason":"The rule ''no-wipe'' does not allow this."}','db309e2da1d20d7d8aa75374ce8d95aadfeaaf923b4d70798b523a314caa6780');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',4,1798917362774244,'step','','',0,0,0,'{"step":3}','886ddc1e564cb58c37ec8ad862b6c5a37f0e6a398ad74b63d1b206d5bd7df1a1');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',5,1798917362775094,'checkpoint','','',0,0,0,'{"name":"drafted","step":3,"sha256":"434b08a0574c38fc3bcd93b139dc1ce48f1a0b8d3912dec2a31d34d7cda477cd"}','5909b297260a2fde4ecd68fb21a0b7da4bede59889364d3db0fcad911267cf20');
INSERT INTO "events" VALUES('c5e96f14-aa55-4c80-b77b-8213e0fe6d2e',4,1798917362775903,'finished','','',0,0,0,'{"by":"ada","ending":"failed","reason":"No luck."}','b5cc72d3d3598ff7a86bef8c0e41203922810f5f8d437938a7b606da0117aba0');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',6,1798917362778065,'token_issued','','',0,0,0,'{"by":"ada"}','dab22b10ade04c45733623eb83372803796f3bd7841ae82b4a85e46855f9fe99');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',7,1798917362778910,'approval_asked','','',0,0,0,'{"call":{"id":"1926fb85-d611-4688-9cfd-da8704a313c6","step":0,"tool":"deploy","status":"pending","side_effect":"write","arguments":{"to":"approve"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."},"by":"ada"}','c5aecfcd6cf9fa3feffd61eba9b1c0060b062719039e89e9ef2403ea542c6915');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',8,1798917362780378,'approval_decided','','',0,0,0,'{"id":"1926fb85-d611-4688-9cfd-da8704a313c6","state":"approved","by":"operator","reason":"Planned.","on_behalf_of":""}','f72967df7b1bd4fc90ac48f7e570fb3c4438f707047c6a1240e504995b4109aa');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',9,1798917362780378,'tool_call','','',0,0,0,'{"id":"1926fb85-d611-4688-9cfd-da8704a313c6","step":0,"tool":"deploy","status":"approved","side_effect":"write","arguments":{"to":"approve"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','b822d05a81760fc3904dd922735f1e521535f5d3189b4424f44c6a61fe7406fc');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',10,1798917362781627,'approval_used','','',0,0,0,'{"id":"1926fb85-d611-4688-9cfd-da8704a313c6"}','de1dfd7611e8ffe5b4775c369f5bf728116484303be46833930fb9e28a0b86ab');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',11,1798917362782551,'approval_asked','','',0,0,0,'{"call":{"id":"b375d475-e3a4-4031-80b1-e74a3db8aa4f","step":0,"tool":"deploy","status":"pending","side_effect":"write","arguments":{"to":"deny"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."},"by":"ada"}','d15f853bb1e451fab9d9c99934057dc85f3cd85c7385c9b32fbf0d5825bb17f4');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',12,1798917362783775,'approval_decided','','',0,0,0,'{"id":"b375d475-e3a4-4031-80b1-e74a3db8aa4f","state":"denied","by":"operator","reason":"Planned.","on_behalf_of":""}','94fe9f8e60f7ea5b1aa57e077a93f5664b1280eaa36dec7f12c08ef7522e98a6');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',13,1798917362783775,'tool_call','','',0,0,0,'{"id":"b375d475-e3a4-4031-80b1-e74a3db8aa4f","step":0,"tool":"deploy","status":"denied","side_effect":"write","arguments":{"to":"deny"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','bde99514aa3e0812a82eabc44af0f3edb5b4adbf7d1dcf371e74fa6d9af225ca');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',14,1798917362785760,'tool_call','','',0,0,0,'{"id":"4d70fa93-7289-49d1-8e13-d7d00753ecc1","step":3,"tool":"build","status":"approved","side_effect":"tool","arguments":{},"door":"mcp","verdict":"redact","policy":"careful","rule":"redact"}','b37af762dc9b3d8bc8f6fab8ec479084dcacbe5b9b3b046414f68e35e7b8f0e9');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',15,1798917362788410,'tool_result','','',0,0,0,'{"id":"4d70fa93-7289-49d1-8e13-d7d00753ecc1","outcome":"input_required","millis":1}','afd4197191bd022939d6ac82eb0b0695d995bb352d299b97a2429bdcc46394d3');
INSERT INTO "events" VALUES('5db4cde0-bf8c-43f0-9974-70bdb6a0072f',1,1798917362788410,'opened','','',0,0,0,'{"key":"ada","name":"halted","budget":{"nanos":0,"tokens":0,"loops":1,"seconds":0}}','9a1a1e61e06cd7368ae7d46f68ed900a89c7241ccfcdcda387a49e54ae0a95bd');
INSERT INTO "events" VALUES('5db4cde0-bf8c-43f0-9974-70bdb6a0072f',2,1798917362791024,'charge','openai','test-chat',9,1,28000,'{"id":"a963aa11f3bb9199-3","step":1,"period_id":"day:2027-01-02:ada","held_nanos":10547500,"charge":{"outcome":"ok","nanos":28000,"usage":{"input":9,"output":1},"response_id":"reply_3"},"team":"research"}','d9ee0e3dcd8fa52ad63018f27073a0836009afe687bd969427371e6fe0a0953c');
INSERT INTO "events" VALUES('5db4cde0-bf8c-43f0-9974-70bdb6a0072f',3,1798917362792259,'halted','','',0,0,0,'{"reason":"loop_budget_exceeded"}','922de7c32e9ef3c592cdb249015b835e29d8099f111058f130000184b225ebb7');
INSERT INTO "events" VALUES('9af5c3a4-44e9-444a-94cc-e51f14669c79',1,1798917362793150,'opened','','',0,0,0,'{"key":"ada","name":"cancelled","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0}}','09e4ab59904f53010da8ca820316ca8cc730b96ee58150a0bfce27c7fda506e6');
INSERT INTO "events" VALUES('9af5c3a4-44e9-444a-94cc-e51f14669c79',2,1798917362794115,'extended','','',0,0,0,'{"by":"operator","budget":{"nanos":2000000000,"tokens":0,"loops":0,"seconds":0},"reason":""}','c530a9154239c1ffddf1e28b9ad1872e5e97b9bda28e9974433b206e699bad57');
INSERT INTO "events" VALUES('9af5c3a4-44e9-444a-94cc-e51f14669c79',3,1798917362795010,'cancelled','','',0,0,0,'{"by":"ada","reason":""}','1e5a7c1ec6907e26a443e92b13a93e80de133121fbe92ee5e63054116d11cf54');
INSERT INTO "events" VALUES('haltwire:operator',7,1798917362795887,'configured','','',0,0,0,'{"change":"stopped","by":"operator","reason":"A drill."}','6a3867b62111227313884c77d8804886536597a8ff3d4a2fc8000fdaa03f7c9e');
INSERT INTO "events" VALUES('haltwire:operator',8,1798917362796652,'configured','','',0,0,0,'{"change":"unstopped","by":"operator","reason":""}','fbfa3c7231b54aefe1fa0efbbae7b2d76c5efeaca901916da6816efff7339596');
INSERT INTO "events" VALUES('edcc04d4-2482-441d-9db1-33d2b31bc857',1,1798917362797447,'opened','','',0,0,0,'{"key":"ada","name":"recorded","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0},"tape_id":"edcc04d4-2482-441d-9db1-33d2b31bc857"}','35d62bb258935a4769265e30d3bae52af7efef51432d50d07d117892cc3b3aa5');
INSERT INTO "events" VALUES('edcc04d4-2482-441d-9db1-33d2b31bc857',2,1798917362800178,'charge','openai','test-chat',11,1,32000,'{"id":"a963aa11f3bb9199-5","step":1,"period_id":"day:2027-01-02:ada","held_nanos":10567500,"charge":{"outcome":"ok","nanos":32000,"usage":{"input":11,"output":1},"response_id":"reply_4"},"team":"research"}','c6782a42e68399ba8015006d82da915774dc05c5a86d0e64c492cd1cf7ea38b8');
INSERT INTO "events" VALUES('60c951d6-ce91-4b82-a4f4-d1475bc330e6',1,1798917362808413,'opened','','',0,0,0,'{"key":"ada","name":"held","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0}}','db321fb3f4355cdccd565e240d6493a5d1864e28224da32a33bbdc0a04e3e502');
INSERT INTO "events" VALUES('60c951d6-ce91-4b82-a4f4-d1475bc330e6',2,1798917362811582,'charge','openai','test-chat',10,0,20000,'{"id":"a963aa11f3bb9199-6","step":1,"period_id":"day:2027-01-02:ada","held_nanos":10560000,"charge":{"outcome":"ok","nanos":20000,"usage":{"input":10},"response_id":"reply_5"},"team":"research"}','39a9c1a2c8a0f6a4cc52e3d79bf06dbb5efd98849ce19c569fcf727bf497a8c5');
INSERT INTO "events" VALUES('60c951d6-ce91-4b82-a4f4-d1475bc330e6',3,1798917362812287,'approval_asked','','',0,0,0,'{"call":{"id":"9c4f9e07-9ab0-4b56-901a-475373fd9ccf","step":1,"tool":"deploy","status":"pending","arguments":{"to":"production"},"door":"proxy","model":"test-chat","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."},"by":"ada"}','f7a02550a8c2a906b370dbfbe16c1088ec581f362a6caefd59fa800931fa7899');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',16,1798917362823713,'tool_call','','',0,0,0,'{"id":"8557032e-e9b0-4235-aa39-ffdf0689b7a3","step":3,"tool":"build","status":"approved","arguments":{},"door":"api","verdict":"allow"}','ab03cf6170da58f0d97689f1420539fbb670de7a7d7255cbc68b6625618f07cc');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',17,1798917362824634,'once','','',0,0,0,'{"name":"notes","state":"begun"}','40ac0e1dcceace658e16fbf4bcdf9c855d91063277e4e4b592361623778acab4');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',18,1798917362825784,'once','','',0,0,0,'{"name":"notes","state":"finished","sha256":"080a9ed428559ef602668b4c00f114f1a11c3f6b02a435f0bdc154578e4d7f22"}','cebebccbb9ff091d9094825d7cb5066276aa1cb98d4a7e264b99c663a24259cf');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',19,1798917362826598,'note','','',0,0,0,'{"name":"reviewed","detail":{"by":"ada"},"by":"ada"}','84451f6de008d68e9d72a545b47aae98a7b29aa98c964ce932c2b61dcea689a9');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',20,1798917362829642,'charge','openai','test-embed',1,0,100,'{"id":"a963aa11f3bb9199-7","step":4,"period_id":"day:2027-01-02:ada","held_nanos":16600,"charge":{"outcome":"ok","nanos":100,"usage":{"input":1}},"team":"research"}','482a026b5454fd1b4c79087f0c692afe83563a71f093f70862c74bf69d0e78d0');
INSERT INTO "events" VALUES('33499d46-be8f-4958-a497-bf66b932e043',21,1798917362832549,'charge','unknown','test-chat',0,100,1000000,'{"id":"otlp:abababababababababababababababab-abababababababab","step":5,"period_id":"day:2027-01-02:ada","held_nanos":0,"charge":{"outcome":"ok","nanos":1000000,"usage":{"output":100},"source":"otlp"},"team":"research"}','60ad5e53d04a1b5889ddadd4ba0c5cecd471185eab2c79b75c69693f0c84c61b');
INSERT INTO "events" VALUES('haltwire:operator',9,1798917362833650,'configured','','',0,0,0,'{"change":"key_created","by":"operator","key":{"id":"helper","role":"agent","team":"","policy":"careful","daily_nanos":-1,"monthly_nanos":-1,"created_us":1798917362833650,"revoked_us":0,"public_key":"","did":""}}','c1b3a79e534059295cae888ca3d331b9f9ea2a63e6e5a123e4316ad915c4c711');
INSERT INTO "events" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b',1,1798917362847779,'opened','','',0,0,0,'{"key":"helper","name":"Support","budget":{"nanos":5000000000,"tokens":0,"loops":100,"seconds":3600},"metadata":{"workflow_id":"flow","run_id":"run"}}','8148ac6546a56e2da3c58a585e4072aa5417712c86228752707289d77f4d5fa4');
INSERT INTO "events" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b',2,1798917362848300,'tool_call','','',0,0,0,'{"id":"a0a65213-dee0-45a2-9a62-bbe559a329ff","step":0,"tool":"read","status":"approved","arguments":{},"door":"openbox","verdict":"allow"}','49474ac5e0d43b5a37c63f4856238ca590f9a6fe69d67572aa5a1c95779c97a7');
INSERT INTO "events" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b',3,1798917362850296,'tool_result','','',0,0,0,'{"id":"a0a65213-dee0-45a2-9a62-bbe559a329ff","outcome":"ok","millis":1}','c2fdf76957de3271db4503ab9c729c1c25088c12f630933d37d39e44f78cb0d9');
INSERT INTO "events" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b',4,1798917362850785,'verdict','','',0,0,0,'{"id":"d0170ff9-ab08-41c4-9764-fb8a8ffd5082","step":0,"tool":"result of read","status":"blocked","arguments":{},"door":"openbox","verdict":"block","policy":"careful","rule":"private","reason":"The rule ''private'' does not allow this.","stage":"result"}','224feb9306df3756290c37fdf7e216eda1d2ae2225627acf7b782087bb153263');
INSERT INTO "events" VALUES('haltwire:operator',10,1798917362852151,'configured','','',0,0,0,'{"change":"key_created","by":"operator","key":{"id":"bot","role":"agent","team":"","policy":"","daily_nanos":-1,"monthly_nanos":-1,"created_us":1798917362852151,"revoked_us":0,"public_key":"A6EHv/POEL4dcN0Y50vAmWfk1jCbpQ1fHdyGZBJVMbg=","did":"did:aip:2f1c9c1e-6a0b-4c57-9d55-0f6f2b1a7e10"}}','9d773f1d98f938f661c42abce2ad9e4ccc90df36050757edca1850b424c9ab84');
INSERT INTO "events" VALUES('98b4fe30-5afa-574b-bae9-5066e81e1bb5',1,1798917362854828,'opened','','',0,0,0,'{"key":"bot","name":"Support","budget":{"nanos":5000000000,"tokens":0,"loops":100,"seconds":3600},"metadata":{"workflow_id":"flow","run_id":"run"}}','c78da26ea0e4db7e76efc1e16207c5411ede91d6a59b7edf43b2480755f3fa4d');
INSERT INTO "events" VALUES('98b4fe30-5afa-574b-bae9-5066e81e1bb5',2,1798917362855250,'tool_call','','',0,0,0,'{"id":"1e7cc0f1-006e-4b74-aae2-bc3611ca01fd","step":0,"tool":"search","status":"approved","arguments":{},"door":"openbox","verdict":"allow"}','c0b580552f74cd4e29f1dbefbe6eea772b4a21fbad3a2824061252e0d969a118');
INSERT INTO "events" VALUES('8cd5dd40-0c80-4423-bac8-268a36c6177f',1,1798917362856633,'opened','','',0,0,0,'{"key":"ada","name":"pool","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0},"is_pool":1}','14a19ff29b372938f9925f35adebbe950e908e496c9f806797bb1f01ee31e656');
INSERT INTO "events" VALUES('7eccdd3d-9405-4abb-9be4-22789c974047',1,1798917362857784,'opened','','',0,0,0,'{"key":"ada","name":"followed","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0}}','0789445794622b6cb4f8b9e92830243215622d5ff7c75a35635c95d05d145c4a');
INSERT INTO "events" VALUES('d72b029c-5cc8-4908-8fca-37bd4b322c4a',1,1798917362858774,'opened','','',0,0,0,'{"key":"ada","name":"follower","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0},"parent_id":"8cd5dd40-0c80-4423-bac8-268a36c6177f","follows":"7eccdd3d-9405-4abb-9be4-22789c974047"}','c0b00146263499fab0cb17520f4d448bfdcf1a4128d92c0bf27a79b8d945be29');
INSERT INTO "events" VALUES('7eccdd3d-9405-4abb-9be4-22789c974047',2,1798917362858774,'finished','','',0,0,0,'{"by":"ada","ending":"completed","reason":"d72b029c-5cc8-4908-8fca-37bd4b322c4a follows it"}','80a393ea2b23bc25f8e66b934612f7ef7e38b86a688d1f35a77551aaf5097682');
INSERT INTO "events" VALUES('4d4a7058-3939-4655-80ae-40f234bc2c87',1,1798917362859876,'opened','','',0,0,0,'{"key":"ada","name":"crashed","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0}}','deb6ca63c00f44dbae2aa6e000cb3f9c1063c2463be0fd2166cbcc630a48d29a');
INSERT INTO "events" VALUES('r',1,1795461362266485,'opened','','',0,0,0,'{"key":"ada","name":"","budget":{"nanos":0,"tokens":0,"loops":0,"seconds":0}}','f1a55ac14ef04805b781cda29983a7e67ddd61bffb16f4f2fd802e1d83634b5a');
INSERT INTO "events" VALUES('r',2,1795461362266485,'charge','openai','gpt-4o',10,5,250000000,'{"id":"riskkernel:r:1","step":1,"period_id":"day:2026-11-23:ada","held_nanos":250000000,"charge":{"outcome":"ok","nanos":250000000,"usage":{"input":10,"output":5}},"team":"research"}','76dce7c41fab6863f4048023af29ec6bedfc5376bc56293f494d4281bd9ce6a9');
INSERT INTO "events" VALUES('r',3,1795461362266485,'tool_call','','',0,0,0,'{"id":"tool_calls-1","step":1,"tool":"deploy","status":"approved","side_effect":"write","arguments":{},"door":"mcp"}','1aa09001647701f1f8e46b7c1b8f95f9f3d93c4bb6a883ff4fab84f9ee2913c6');
INSERT INTO "events" VALUES('r',4,1798917363027013,'imported','','',0,0,0,'{"id":"r","loops":1}','686671fb84a1ecf21cb33da5e9478284bcdb4c8d324c16c4d0723d43a893f2e9');
INSERT INTO "events" VALUES('r',5,1798917363027013,'finished','','',0,0,0,'{"by":"riskkernel","ending":"idle","reason":""}','4856d9699125ba31c1d08022c017b212ec468246ce421084634b990f1396bc19');
CREATE TABLE facts (
    id         TEXT PRIMARY KEY,
    namespace  TEXT NOT NULL,
    name       TEXT NOT NULL,
    value      TEXT NOT NULL,
    run_id     TEXT NOT NULL,
    key        TEXT NOT NULL,
    updated_us BIGINT NOT NULL
);
INSERT INTO "facts" VALUES('12ae32cb1ec02d01eda3581b127c1feea4d451ec23463726f72c43d64c710968f6b602cd653b4de8adee1b556240a829','','release','1.2','','ada',1798917362776938);
CREATE TABLE held_replies (
    id           TEXT PRIMARY KEY,
    run_id       TEXT NOT NULL,
    request_hash TEXT NOT NULL,
    expires_us   BIGINT NOT NULL,
    sealed       TEXT NOT NULL
);
INSERT INTO "held_replies" VALUES('40155476-82c1-442d-8bd3-99a0a68519bc','60c951d6-ce91-4b82-a4f4-d1475bc330e6','fab172e94fa38e37e73c0fa6764ca21aee76f0e903ad22d8d63f2e9f395b5fa1',1799090162821953,'EpcDvbILxJ8kmHOxczW+fepg/tpAyHBPdX5af/J2ssPTqL/kNpRPYiiYZcdhhUDGhcIEC6qD5ZmQsW2SHyGhxqV8cGi3ZKxsDqnxuiLTSu8tF4yCGN2OEzExmkMIrssWXZxCg4dj8T6OH9SPmFDn4nyoueF/QilwJIlsqiuXwZBrCkfhlP/ImD9zDlR1Uo9+u9++cNOrBJHmDqxd3M12cGm7wrdweA1Imc202wYFquBS2ZBmVn24e8R12P4vMG9zb1lkfPSTvxvLQWCRrGWNuH4k1s4ss9Ih9rWT1upjipIZHg83msgX6Vc6PW15mQ8SSht/DurjcH/VQsXXPTdH+oSp6amFSch/2PMGcKRvB2ie9KK1w9zGFNUvWrwgLMSYoQU6ZWKl/h/Efj23xlAMB+00h6LS+uawg+9/Gts2K1KPnoHSrU958hCCC1Vk76v9Q/TtEyQgQULPDAFFija6Cn0RirJC7vR/hT3HsAym2B0lAvr4UKij4KnxiQn6I8P/3WS6V08Vd212mOOPUzSAgZkwgaqNZWlDpVbqI9aZr7nL0lWONithRsQdh9+Xnr+enUA2xr8DmyWs2vnHgflJYIS1G4twYVeEcnmYYgdMhVh49bgr3iGXXls5EIbIEe8WOGaa8CWH0MV1hNMcxDcUdnjY1i0jeXnULmquezLMLDbNuHO1dspWLbu+dHCfnzYGehA8jAjIjBMlaPagFwCPwh44v6wS5JWzjGLCsdRyG45aEo7CGCdduh8exj6qFEkyIW/sNL+2CZwVn0TYCcrTAyUpII2OGb8JRuFj/jDfyc3PZ5btx4FhlZURbOmioPBUw0U5N5s3LzpglcnP2VSUzwGrpO+ppTVgLQkT42HQqdexHoEzvaM2zrUD3/L8BWEZ2I4VTCp+PCUsTtE5tZxnH3/OJUs3czhH6M3qytfp5r0qaUVD1On6w2AbuPpk3nBgulXy+kwO38Gs8nw5QYlMHONvJB1URJfbPt1feoTwNKQUFvJhem+ddIaMJzEd51pegh0jP2F5jRNeDwp5F424rO7QMJqmq//+fK5bMnoRwpBD/EKmK/QnKrjjg7A7lqfU1+E2Q/7TfoP49xxMaT3VSYBo0CH+6B2tIvOQ4UGT+psTvDyuR5zsfgWrrCB/s1+ISKOFLSw2nqC7S1QW78ZJaCU6xHmP6aIfLhi+U+2QunX/RA4l84O8fpXjyGFtQzXWwXIwE/dZbHlmjUziIb9KrpzUby0c3TU7YFSKsT7dACWf9XSyVmuSlbKxx4fEIOEllrS4U9CWToxslzi7qsQiJZK2Re1I1lybMrohKqu6JkWjpgyxO9CcvkdPBc500uw=');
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
INSERT INTO "holds" VALUES('a963aa11f3bb9199-8','a963aa11f3bb9199','4d4a7058-3939-4655-80ae-40f234bc2c87','day:2027-01-02:ada',1,'openai','test-chat',10557500,223,1000,0,0,1798917362861318,0,'research');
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
INSERT INTO "imports" VALUES('run:r','2026-11-23T19:16:02.266485789Z','ada','(''running'', '''', 0, ''2026-11-23T19:16:02.266485789Z'')',1,1,0,1,0);
INSERT INTO "imports" VALUES('file:49152@1798917362873825551','','','',0,0,0,0,0);
CREATE TABLE kept_calls (
    id         TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL,
    calls_json TEXT NOT NULL,
    expires_us BIGINT NOT NULL
);
INSERT INTO "kept_calls" VALUES('94954f6b677eaf5358e3e3b6389392a2a16db9608cc9712839f7c9f78b3fa1f9','33499d46-be8f-4958-a497-bf66b932e043','[[{"id":"call_reply_2_1","name":"shell","arguments":{"command":"rm"},"unreadable":false,"namespace":"","kind":"function_call"},"The rule ''no-wipe'' does not allow this."]]',1801509362773224);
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
INSERT INTO "keys" VALUES('gone','d2887558197ec2956e9ecf71980b23f1dd40802c606ce9d877019016320b68df','agent','','',-1,-1,1798917362748693,1798917362749859,'','');
INSERT INTO "keys" VALUES('ada','88bfb68d075081066827675a405c058d5a548b8fa17b9e44920bac4a94ca7885','agent','research','careful',20000000000,-1,1798917362751038,0,'','');
INSERT INTO "keys" VALUES('helper','b673767ad1a91d871b6aff8ca2d4f5e011b5e1eeb0b0ce331309879607a8952a','agent','','careful',-1,-1,1798917362833650,0,'','');
INSERT INTO "keys" VALUES('bot','da9a0c2ac81d888b34f7cc10a9bb379febb9fb01bb6e9e47fd0284e08a39e6d5','agent','','',-1,-1,1798917362852151,0,'A6EHv/POEL4dcN0Y50vAmWfk1jCbpQ1fHdyGZBJVMbg=','did:aip:2f1c9c1e-6a0b-4c57-9d55-0f6f2b1a7e10');
CREATE TABLE leases (
    id         TEXT PRIMARY KEY,
    renewed_us BIGINT NOT NULL
);
INSERT INTO "leases" VALUES('a963aa11f3bb9199',1798917373747972);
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
INSERT INTO "nonces" VALUES('f248fefbdb1c9ba3c45a7b0e85cdf0b1fc5c41af5920a42a58164a59fe3de148','d50e30adb79f43928f2fc7976d8e24cb',1798917962852988);
CREATE TABLE notices (
    id          TEXT PRIMARY KEY,
    topic       TEXT NOT NULL,
    subject     TEXT NOT NULL,
    detail_json TEXT NOT NULL,
    created_us  BIGINT NOT NULL
);
INSERT INTO "notices" VALUES('approval.pending:1926fb85-d611-4688-9cfd-da8704a313c6','approval.pending','1926fb85-d611-4688-9cfd-da8704a313c6','{}',1798917362778910);
INSERT INTO "notices" VALUES('approval.decided:1926fb85-d611-4688-9cfd-da8704a313c6','approval.decided','1926fb85-d611-4688-9cfd-da8704a313c6','{}',1798917362780378);
INSERT INTO "notices" VALUES('approval.pending:b375d475-e3a4-4031-80b1-e74a3db8aa4f','approval.pending','b375d475-e3a4-4031-80b1-e74a3db8aa4f','{}',1798917362782551);
INSERT INTO "notices" VALUES('approval.decided:b375d475-e3a4-4031-80b1-e74a3db8aa4f','approval.decided','b375d475-e3a4-4031-80b1-e74a3db8aa4f','{}',1798917362783775);
INSERT INTO "notices" VALUES('approval.pending:9c4f9e07-9ab0-4b56-901a-475373fd9ccf','approval.pending','9c4f9e07-9ab0-4b56-901a-475373fd9ccf','{}',1798917362812287);
CREATE TABLE once_steps (
    id          TEXT PRIMARY KEY,
    run_id      TEXT NOT NULL,
    name        TEXT NOT NULL,
    begun_us    BIGINT NOT NULL,
    result_json TEXT NOT NULL
);
INSERT INTO "once_steps" VALUES('430be7a48dd32cb93be877ef824a661be50810d0f11c166ec7c46f67dd6b10db','33499d46-be8f-4958-a497-bf66b932e043','notes',1798917362824634,'[1]');
CREATE TABLE parked_calls (
    id         TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL,
    call_id    TEXT NOT NULL,
    call_json  TEXT NOT NULL,
    expires_us BIGINT NOT NULL,
    claimed    BIGINT NOT NULL
);
INSERT INTO "parked_calls" VALUES('0c3920bb29ec088b2446e4c668cfa414','33499d46-be8f-4958-a497-bf66b932e043','4d70fa93-7289-49d1-8e13-d7d00753ecc1','{"id":"4d70fa93-7289-49d1-8e13-d7d00753ecc1","tool":"build","side_effect":"tool","arguments":{},"digest":"0a63314ef90f88847bc5ae77023256d3890b2d433d563e290afbdf6f74793c81","redact":[{"name":"email","pattern":""}],"started_us":1798917362786141}',1799003762787115,0);
CREATE TABLE passes (
    id           TEXT PRIMARY KEY,
    key_digest   TEXT NOT NULL,
    expires_us   BIGINT NOT NULL,
    proof_digest TEXT NOT NULL
);
INSERT INTO "passes" VALUES('1c2936f4a0d209fd0b0759d5bafb3457e0c325ecf5623c3a275ca6c040070e62','bb9eb5cb050bfe8f8cbbe72d7be6abafcfe72f7297d39919373f7b70a6107176',1798917662827366,'');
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
INSERT INTO "policies" VALUES('careful','{"name":"careful","budget":{"tokens":0,"dollars":0,"loops":0,"seconds":0},"toolAllowlist":[],"approvalPolicy":{"requireFor":[]},"unattended":["build"],"rules":[{"name":"no-wipe","tool":"shell","when":"args.command == \"rm\"","then":"block"},{"name":"ask","tool":"deploy","then":"approve","reason":"Ask first."},{"name":"private","when":"result.contains(\"private\")","then":"block"}],"redact":["email"],"repeatLimit":5,"mode":"enforce","allowUnbounded":false,"createdAt":null,"updatedAt":null}',1798917362744510,1798917362744510);
CREATE TABLE recorded_replies (
    id     TEXT PRIMARY KEY,
    sealed TEXT NOT NULL
);
INSERT INTO "recorded_replies" VALUES('6bf8ae8d-b035-48f2-b87a-9385b1556592','9JErdbvXE6ZezPvKUwWthgC33El7CNb8npv7XBdBo2cktj5BquY2VqI6eSN9dx0rh25TnlqP/tBp/o0IUFIvRMqxAA32dpqkbQaGLlQB1Q43NpRrL5jEcreFEh1f/9VIfF735bizQbd2nWRqeokGbP/VlgUa2CuuPYudTnnqM117e7IGQEF7ELYl8J0X/iEO+pNeVn2Pfq8daIAuTRtGbneEn1xCYKh2kxSMfHy9+Vr2OK3WTKrEm3qQakm+VBRJLQrsslbWTQp/vTjJiM9kc+RXlPUwdFvsc1cU79fluhCanCtUidzgczv5lnZk7vsPgSTBEwxz3E0wIOg0WvByd+CW3PmwaaaHgZuKy/nXYV8OTehcUkpNW0E1HXQxGEP0s/d51uL3VErB7ryLcew/gaxgXE1+RlTHW3PFW7Mor2hjRA/lXi3EADkowMr02p2afsk18x5G5k8MaAk6LWjAp3ISt39wPyYFqDqmTwjeUBDfhPaZInyYWk51tAd3+idTf69QOg18fgFmwvHqy1kqzzbWY1LXDYqk45SulqDEw9nyPxXPS/tfEoNzecWRJL4fSeafujbGjohqivdU+51IFK+c7rElufwe50qphvJaulKSddxtDf+q0bIX0ZLHrLTXp9mBK3wCBbsr4xhJnft0YMeJZ1A7mAqtHouiZwacKwJ4VjEZt3E1floAxouD7QsKt3q1rpHgIH+0G9+bFnOnkT5ZdmCfXqXY+dV3');
CREATE TABLE run_tokens (
    id         TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL,
    key        TEXT NOT NULL,
    key_digest TEXT NOT NULL
);
INSERT INTO "run_tokens" VALUES('b1502fbe38504ce3b69b4dd8b9edb51f02a6dc1d113141dde50251646b0d3dae','33499d46-be8f-4958-a497-bf66b932e043','ada','88bfb68d075081066827675a405c058d5a548b8fa17b9e44920bac4a94ca7885');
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
INSERT INTO "runs" VALUES('haltwire:operator',0,0,0,0,0,0,0,0,'operator','operator','{}',0,0,1798917362744510,1798917362852151,0,'',0,'','',0,10,'9d773f1d98f938f661c42abce2ad9e4ccc90df36050757edca1850b424c9ab84',0,'','','',0,'completed',0,0,'','',0);
INSERT INTO "runs" VALUES('33499d46-be8f-4958-a497-bf66b932e043',1000000000,0,1076100,25,101,0,0,0,'ada','parent','{"customer":"Zoë''s"}',0,0,1798917362752290,1798917362832549,5,'',0,'','',0,21,'60ad5e53d04a1b5889ddadd4ba0c5cecd471185eab2c79b75c69693f0c84c61b',0,'','','',0,'',0,5,'','',0);
INSERT INTO "runs" VALUES('c5e96f14-aa55-4c80-b77b-8213e0fe6d2e',1000000000,0,54000,13,1,0,0,0,'ada','child','{}',0,0,1798917362753622,1798917362775903,1,'',0,'','',0,4,'b5cc72d3d3598ff7a86bef8c0e41203922810f5f8d437938a7b606da0117aba0',0,'33499d46-be8f-4958-a497-bf66b932e043','33499d46-be8f-4958-a497-bf66b932e043','',0,'failed',0,0,'','No luck.',0);
INSERT INTO "runs" VALUES('5db4cde0-bf8c-43f0-9974-70bdb6a0072f',0,0,28000,9,1,0,0,0,'ada','halted','{}',1,0,1798917362788410,1798917362792259,1,'loop_budget_exceeded',0,'','',0,3,'922de7c32e9ef3c592cdb249015b835e29d8099f111058f130000184b225ebb7',0,'','','',0,'',0,0,'','',0);
INSERT INTO "runs" VALUES('9af5c3a4-44e9-444a-94cc-e51f14669c79',2000000000,0,0,0,0,0,0,0,'ada','cancelled','{}',0,0,1798917362793150,1798917362795010,0,'cancelled',1798917362795010,'','',0,3,'1e5a7c1ec6907e26a443e92b13a93e80de133121fbe92ee5e63054116d11cf54',0,'','','',0,'',0,0,'','',0);
INSERT INTO "runs" VALUES('edcc04d4-2482-441d-9db1-33d2b31bc857',1000000000,0,32000,11,1,0,0,0,'ada','recorded','{}',0,0,1798917362797447,1798917362800178,1,'',0,'','',0,2,'c6782a42e68399ba8015006d82da915774dc05c5a86d0e64c492cd1cf7ea38b8',0,'','','',0,'',0,0,'edcc04d4-2482-441d-9db1-33d2b31bc857','',0);
INSERT INTO "runs" VALUES('60c951d6-ce91-4b82-a4f4-d1475bc330e6',1000000000,0,20000,10,0,0,0,0,'ada','held','{}',0,0,1798917362808413,1798917362812287,1,'',0,'','',0,3,'f7a02550a8c2a906b370dbfbe16c1088ec581f362a6caefd59fa800931fa7899',0,'','','',0,'',1,0,'','',0);
INSERT INTO "runs" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b',5000000000,0,0,0,0,0,0,0,'helper','Support','{"workflow_id":"flow","run_id":"run"}',100,3600,1798917362847779,1798917362850785,0,'',0,'','',0,4,'224feb9306df3756290c37fdf7e216eda1d2ae2225627acf7b782087bb153263',0,'','','',0,'',0,0,'','',0);
INSERT INTO "runs" VALUES('98b4fe30-5afa-574b-bae9-5066e81e1bb5',5000000000,0,0,0,0,0,0,0,'bot','Support','{"workflow_id":"flow","run_id":"run"}',100,3600,1798917362854828,1798917362855250,0,'',0,'','',0,2,'c0b580552f74cd4e29f1dbefbe6eea772b4a21fbad3a2824061252e0d969a118',0,'','','',0,'',0,0,'','',0);
INSERT INTO "runs" VALUES('8cd5dd40-0c80-4423-bac8-268a36c6177f',1000000000,0,0,0,0,0,0,0,'ada','pool','{}',0,0,1798917362856633,1798917362856633,0,'',0,'','',0,1,'14a19ff29b372938f9925f35adebbe950e908e496c9f806797bb1f01ee31e656',0,'','','',0,'',0,0,'','',1);
INSERT INTO "runs" VALUES('7eccdd3d-9405-4abb-9be4-22789c974047',1000000000,0,0,0,0,0,0,0,'ada','followed','{}',0,0,1798917362857784,1798917362858774,0,'',0,'','',0,2,'80a393ea2b23bc25f8e66b934612f7ef7e38b86a688d1f35a77551aaf5097682',0,'','','',0,'completed',0,0,'','d72b029c-5cc8-4908-8fca-37bd4b322c4a follows it',0);
INSERT INTO "runs" VALUES('d72b029c-5cc8-4908-8fca-37bd4b322c4a',1000000000,0,0,0,0,0,0,0,'ada','follower','{}',0,0,1798917362858774,1798917362858774,0,'',0,'','',0,1,'c0b00146263499fab0cb17520f4d448bfdcf1a4128d92c0bf27a79b8d945be29',0,'8cd5dd40-0c80-4423-bac8-268a36c6177f','8cd5dd40-0c80-4423-bac8-268a36c6177f','',0,'',0,0,'','',0);
INSERT INTO "runs" VALUES('4d4a7058-3939-4655-80ae-40f234bc2c87',1000000000,0,0,0,0,10557500,1223,1,'ada','crashed','{}',0,0,1798917362859876,1798917362861318,1,'',0,'','',0,1,'deb6ca63c00f44dbae2aa6e000cb3f9c1063c2463be0fd2166cbcc630a48d29a',0,'','','',0,'',0,0,'','',0);
INSERT INTO "runs" VALUES('r',0,0,250000000,10,5,0,0,0,'ada','','{}',0,0,1795461362266485,1795461362266485,1,'',0,'','',0,5,'4856d9699125ba31c1d08022c017b212ec468246ce421084634b990f1396bc19',0,'','','',0,'idle',0,0,'','',0);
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
INSERT INTO "seals" VALUES('haltwire:operator:1','haltwire:operator',1,10,'9d773f1d98f938f661c42abce2ad9e4ccc90df36050757edca1850b424c9ab84',1798917363736848,'642a6c61e18c4be2e2556744393df9533897ed279968ea0cdeb0d9020bcfb8f0','cbaf7293f515a6de73909d99a81cc442f69c405b3aeb6c0f9b3f02e8d11997899cc25b0dc1b080959bb93221ea0d3d57a7408ab16a659bce63394e666761eb03');
INSERT INTO "seals" VALUES('c5e96f14-aa55-4c80-b77b-8213e0fe6d2e:1','c5e96f14-aa55-4c80-b77b-8213e0fe6d2e',1,4,'b5cc72d3d3598ff7a86bef8c0e41203922810f5f8d437938a7b606da0117aba0',1798917363736848,'642a6c61e18c4be2e2556744393df9533897ed279968ea0cdeb0d9020bcfb8f0','d77efb9a4c0bef633c6bbd3bf9aae5e82289d7ac79da211c2c4b8e1b46508a34ac7df5ab0f9a43d175e9d784a5827a71d636e2495db9643b3c46e704ea608005');
INSERT INTO "seals" VALUES('5db4cde0-bf8c-43f0-9974-70bdb6a0072f:1','5db4cde0-bf8c-43f0-9974-70bdb6a0072f',1,3,'922de7c32e9ef3c592cdb249015b835e29d8099f111058f130000184b225ebb7',1798917363736848,'642a6c61e18c4be2e2556744393df9533897ed279968ea0cdeb0d9020bcfb8f0','edaf7d4e3caf4289056dd176845171365135040410939c9228f80e705068e08853902649b69fb5ccbee917ac553d7e7268b2eeb228318a4b4b691d900639e208');
INSERT INTO "seals" VALUES('9af5c3a4-44e9-444a-94cc-e51f14669c79:1','9af5c3a4-44e9-444a-94cc-e51f14669c79',1,3,'1e5a7c1ec6907e26a443e92b13a93e80de133121fbe92ee5e63054116d11cf54',1798917363736848,'642a6c61e18c4be2e2556744393df9533897ed279968ea0cdeb0d9020bcfb8f0','ee0fe058e9f1b500ee7057f3d63ff214769e7d2079ddad55f8ba30108c3b228ebdb080a3c34222096b5821d32314cccc39833969aa7e641918cd844292098701');
INSERT INTO "seals" VALUES('7eccdd3d-9405-4abb-9be4-22789c974047:1','7eccdd3d-9405-4abb-9be4-22789c974047',1,2,'80a393ea2b23bc25f8e66b934612f7ef7e38b86a688d1f35a77551aaf5097682',1798917363736848,'642a6c61e18c4be2e2556744393df9533897ed279968ea0cdeb0d9020bcfb8f0','ef64a143533dc687314cfaa9ea2534e28405315719437205e9e1609f40e39725520ca5229cdce3b09a4f72c6c825cdb185af733b9333aaab002180e633785c0f');
INSERT INTO "seals" VALUES('r:1','r',1,5,'4856d9699125ba31c1d08022c017b212ec468246ce421084634b990f1396bc19',1798917363736848,'642a6c61e18c4be2e2556744393df9533897ed279968ea0cdeb0d9020bcfb8f0','d012f76bf74c91e22e0fbab8b279068dd11f1d8c6db0900e2f22522d74b8a09dffe77e829f0f27b8bd17e7a375d635851a55e91535911b21deff9dcb10da270f');
INSERT INTO "seals" VALUES('33499d46-be8f-4958-a497-bf66b932e043:1','33499d46-be8f-4958-a497-bf66b932e043',1,21,'60ad5e53d04a1b5889ddadd4ba0c5cecd471185eab2c79b75c69693f0c84c61b',1798917373748350,'642a6c61e18c4be2e2556744393df9533897ed279968ea0cdeb0d9020bcfb8f0','4ecfd84f6cab4e3b1c3f7954a096b57b15676c3a1d9253692ebb775517e4d6f7961c237062801dbb46d89bead1114ebbaa4a78a3b64eba972135e875b7d7990e');
INSERT INTO "seals" VALUES('edcc04d4-2482-441d-9db1-33d2b31bc857:1','edcc04d4-2482-441d-9db1-33d2b31bc857',1,2,'c6782a42e68399ba8015006d82da915774dc05c5a86d0e64c492cd1cf7ea38b8',1798917373748350,'642a6c61e18c4be2e2556744393df9533897ed279968ea0cdeb0d9020bcfb8f0','5b703c7c801984894cdbe020d7c3aa03ae4ab8cd36e036966bdd9ba9bbe6e2a57ff5b56bb26751bab84460144fbbaaac2a123c48c1d5a9055458a338ba83270c');
INSERT INTO "seals" VALUES('60c951d6-ce91-4b82-a4f4-d1475bc330e6:1','60c951d6-ce91-4b82-a4f4-d1475bc330e6',1,3,'f7a02550a8c2a906b370dbfbe16c1088ec581f362a6caefd59fa800931fa7899',1798917373748350,'642a6c61e18c4be2e2556744393df9533897ed279968ea0cdeb0d9020bcfb8f0','c1c8678856baaeccab167501901091d00db36fe041f60a8d910e9b2d99299923a7ce1f41dab0090bfab6544e8c59559f2f21e86732fc3df9039af2e3a8cf1a0c');
INSERT INTO "seals" VALUES('8c0d79ce-b405-501d-83f6-7c1251da681b:1','8c0d79ce-b405-501d-83f6-7c1251da681b',1,4,'224feb9306df3756290c37fdf7e216eda1d2ae2225627acf7b782087bb153263',1798917373748350,'642a6c61e18c4be2e2556744393df9533897ed279968ea0cdeb0d9020bcfb8f0','eef00cef1e6011d9d429888f9fac609d46b6d45fa487a05757794ec79084d5e4c04a9fb8bb51d4cdd5b76b14c3d9d2be8311173757c21620e93b2c664b094c0e');
INSERT INTO "seals" VALUES('98b4fe30-5afa-574b-bae9-5066e81e1bb5:1','98b4fe30-5afa-574b-bae9-5066e81e1bb5',1,2,'c0b580552f74cd4e29f1dbefbe6eea772b4a21fbad3a2824061252e0d969a118',1798917373748350,'642a6c61e18c4be2e2556744393df9533897ed279968ea0cdeb0d9020bcfb8f0','49b7e6a49fc73155377b55c6b5c9ad33d8cd3de3e032f92524c7405c921ad7cdebeecd555d4154b6ca92efb059ccac150823cfee1fda386dc885edf1d49d6101');
INSERT INTO "seals" VALUES('8cd5dd40-0c80-4423-bac8-268a36c6177f:1','8cd5dd40-0c80-4423-bac8-268a36c6177f',1,1,'14a19ff29b372938f9925f35adebbe950e908e496c9f806797bb1f01ee31e656',1798917373748350,'642a6c61e18c4be2e2556744393df9533897ed279968ea0cdeb0d9020bcfb8f0','9e49a1946941baee32b75121acbb77ce046e51cfc66cb4ab1bc42244e3193fb143d9ff18962808e5dfb0fc262d6dd7344b3b9b9e8fb40dfd616d5157c18beb03');
INSERT INTO "seals" VALUES('d72b029c-5cc8-4908-8fca-37bd4b322c4a:1','d72b029c-5cc8-4908-8fca-37bd4b322c4a',1,1,'c0b00146263499fab0cb17520f4d448bfdcf1a4128d92c0bf27a79b8d945be29',1798917373748350,'642a6c61e18c4be2e2556744393df9533897ed279968ea0cdeb0d9020bcfb8f0','ad8ec4269dbd8ddac295bb345b1f142c22de93f8a556b518d564a584ed09a89dcc239227bd82f6c238998bd1a41c285d21522105b1aba189c5926eb192a9f907');
INSERT INTO "seals" VALUES('4d4a7058-3939-4655-80ae-40f234bc2c87:1','4d4a7058-3939-4655-80ae-40f234bc2c87',1,1,'deb6ca63c00f44dbae2aa6e000cb3f9c1063c2463be0fd2166cbcc630a48d29a',1798917373748350,'642a6c61e18c4be2e2556744393df9533897ed279968ea0cdeb0d9020bcfb8f0','ae197e9dc1cb2eaebc6d7af23c8951764c736db6e373f09e9965d9da1cd0d73b7e4805a70b6fcd3070d21dbd23187b1a8d50e57b474e781ba78c299f6359a60f');
CREATE TABLE sightings (
    id     TEXT PRIMARY KEY,
    run_id TEXT NOT NULL
, expires_us BIGINT NOT NULL DEFAULT 0);
INSERT INTO "sightings" VALUES('298f2722974396217b3bc37693786f6b','c5e96f14-aa55-4c80-b77b-8213e0fe6d2e',1799522162766449);
INSERT INTO "sightings" VALUES('ef259ea40523f1aeba9ff6715f2b34c9','33499d46-be8f-4958-a497-bf66b932e043',1799522162769289);
INSERT INTO "sightings" VALUES('f7a664fd423303057b39b04a43a6fa1b','5db4cde0-bf8c-43f0-9974-70bdb6a0072f',1799522162791024);
INSERT INTO "sightings" VALUES('f03b800d99fff479fd62fda8f60584e6','edcc04d4-2482-441d-9db1-33d2b31bc857',1799522162800178);
INSERT INTO "sightings" VALUES('d28db563f053674678120094f74dd086','60c951d6-ce91-4b82-a4f4-d1475bc330e6',1799522162811582);
INSERT INTO "sightings" VALUES('e06a4612f50a8f0ff1a8a9bc55aacd3d','33499d46-be8f-4958-a497-bf66b932e043',1799522162832549);
INSERT INTO "sightings" VALUES('1b5685841d47957fdd5d480ef0c7c1af','33499d46-be8f-4958-a497-bf66b932e043',1799522162832549);
INSERT INTO "sightings" VALUES('668d869756a17bf1272171b3b6d1fb44','33499d46-be8f-4958-a497-bf66b932e043',1799522162872027);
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
INSERT INTO "spend" VALUES('20820:fb8d2e5fd861a054484c30c4486a9c6d',20820,'ada','research','anthropic','test-msg','c5e96f14-aa55-4c80-b77b-8213e0fe6d2e',1,13,1,54000);
INSERT INTO "spend" VALUES('20820:a4fe8e31e1513a5428fe95075d23f798',20820,'ada','research','openai','test-chat','33499d46-be8f-4958-a497-bf66b932e043',1,11,0,22000);
INSERT INTO "spend" VALUES('20820:1856c62b822add215ef540e800191b8e',20820,'ada','research','openai','test-chat','5db4cde0-bf8c-43f0-9974-70bdb6a0072f',1,9,1,28000);
INSERT INTO "spend" VALUES('20820:fd6bb4bea0b91951dc98cc2eef812b3d',20820,'ada','research','openai','test-chat','edcc04d4-2482-441d-9db1-33d2b31bc857',1,11,1,32000);
INSERT INTO "spend" VALUES('20820:09a63f0c6bf6b8dd34f5f2dbfb91d041',20820,'ada','research','openai','test-chat','60c951d6-ce91-4b82-a4f4-d1475bc330e6',1,10,0,20000);
INSERT INTO "spend" VALUES('20820:defdff6311fd50e6cc6e0f1288819867',20820,'ada','research','openai','test-embed','33499d46-be8f-4958-a497-bf66b932e043',1,1,0,100);
INSERT INTO "spend" VALUES('20820:4f7c6e63d8464f0dcc318b6baf66f71f',20820,'ada','research','unknown','test-chat','33499d46-be8f-4958-a497-bf66b932e043',1,0,100,1000000);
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
INSERT INTO "takes" VALUES('6bf8ae8d-b035-48f2-b87a-9385b1556592','edcc04d4-2482-441d-9db1-33d2b31bc857','c9bef2a2bb42cb5b2d74ff9600acc8aaceba4330db0b37afd95a5d55086b17db','plain','a963aa11f3bb9199',1,'kept',1,2,4611686018427387904,740);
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
INSERT INTO "tapes" VALUES('edcc04d4-2482-441d-9db1-33d2b31bc857',1,2,0,1,0,1,740,0,0);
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
INSERT INTO "unclaimed_calls" VALUES('937bf09756d7e07838ce91817fa72ca0',1,1798920962829642);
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
