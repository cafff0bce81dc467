BEGIN TRANSACTION;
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
INSERT INTO "approvals" VALUES('c56ba41b-488d-4628-949d-e4b53b17801b','813a332f-96f2-4cec-a23b-f1503036c408','ada','18fd113596513d3adf4542bb0cbedc4a8d0c8c1c9b7a39137220951b4587a47b','{"id":"c56ba41b-488d-4628-949d-e4b53b17801b","step":0,"tool":"deploy","status":"pending","side_effect":"write","arguments":{"to":"approve"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','approved',1798906339034500,1798992739036423,'ada',1,'operator','','Planned.',1798906339036423,1798906339039367);
INSERT INTO "approvals" VALUES('1ac3b6c8-b9f6-4fa4-9435-1dbe688cfbbb','813a332f-96f2-4cec-a23b-f1503036c408','ada','b5177f05aa75eed7cf5642fd4e2d777c2022fe0a047d2ce35aab76be7eb4dec5','{"id":"1ac3b6c8-b9f6-4fa4-9435-1dbe688cfbbb","step":0,"tool":"deploy","status":"pending","side_effect":"write","arguments":{"to":"deny"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','denied',1798906339041602,1798992739041602,'ada',1,'operator','','Planned.',1798906339050432,0);
INSERT INTO "approvals" VALUES('5070a4b5-cb91-4e49-87ac-720a20d0385c','e3c22352-0f88-4961-9b42-998fa1fd968b','ada','5f8ab7fe40fff86c3d9d5515042ebc2e0b7af486dc3f31ae46a6c33363e367c6','{"id":"5070a4b5-cb91-4e49-87ac-720a20d0385c","step":1,"tool":"deploy","status":"pending","arguments":{"to":"production"},"door":"proxy","model":"test-chat","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','pending',1798906339140682,1798992739140682,'ada',1,'','','',0,0);
CREATE TABLE askings (
    id          TEXT PRIMARY KEY,
    approval_id TEXT NOT NULL
);
INSERT INTO "askings" VALUES('5f8ab7fe40fff86c3d9d5515042ebc2e0b7af486dc3f31ae46a6c33363e367c6','5070a4b5-cb91-4e49-87ac-720a20d0385c');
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
INSERT INTO "checkpoints" VALUES('813a332f-96f2-4cec-a23b-f1503036c408:5','813a332f-96f2-4cec-a23b-f1503036c408','drafted',3,24,1,76000,'{"page": 2}',1798906339021164);
CREATE TABLE conduct (
    id          TEXT PRIMARY KEY,
    tools_json  TEXT NOT NULL,
    marks_json  TEXT NOT NULL,
    last_digest TEXT NOT NULL,
    repeats     BIGINT NOT NULL
);
INSERT INTO "conduct" VALUES('813a332f-96f2-4cec-a23b-f1503036c408','{"deploy":1,"build":1}','[]','',0);
INSERT INTO "conduct" VALUES('r','{"deploy":1}','[]','',0);
CREATE TABLE control (
    version    BIGINT NOT NULL,
    signals    BIGINT NOT NULL,
    stopped_us BIGINT NOT NULL
);
INSERT INTO "control" VALUES(7,9,0);
CREATE TABLE deliveries (
    id        TEXT PRIMARY KEY,
    notice_id TEXT NOT NULL,
    channel   TEXT NOT NULL,
    attempts  BIGINT NOT NULL,
    due_us    BIGINT NOT NULL,
    receipt   TEXT NOT NULL
);
INSERT INTO "deliveries" VALUES('log approval.pending:c56ba41b-488d-4628-949d-e4b53b17801b','approval.pending:c56ba41b-488d-4628-949d-e4b53b17801b','log',1,0,'');
INSERT INTO "deliveries" VALUES('webhook:ec8b9a76579be8342608283c0b89720f approval.pending:c56ba41b-488d-4628-949d-e4b53b17801b','approval.pending:c56ba41b-488d-4628-949d-e4b53b17801b','webhook:ec8b9a76579be8342608283c0b89720f',1,0,'');
INSERT INTO "deliveries" VALUES('log approval.pending:1ac3b6c8-b9f6-4fa4-9435-1dbe688cfbbb','approval.pending:1ac3b6c8-b9f6-4fa4-9435-1dbe688cfbbb','log',1,0,'');
INSERT INTO "deliveries" VALUES('webhook:ec8b9a76579be8342608283c0b89720f approval.pending:1ac3b6c8-b9f6-4fa4-9435-1dbe688cfbbb','approval.pending:1ac3b6c8-b9f6-4fa4-9435-1dbe688cfbbb','webhook:ec8b9a76579be8342608283c0b89720f',1,0,'');
INSERT INTO "deliveries" VALUES('log approval.pending:5070a4b5-cb91-4e49-87ac-720a20d0385c','approval.pending:5070a4b5-cb91-4e49-87ac-720a20d0385c','log',1,0,'');
INSERT INTO "deliveries" VALUES('webhook:ec8b9a76579be8342608283c0b89720f approval.pending:5070a4b5-cb91-4e49-87ac-720a20d0385c','approval.pending:5070a4b5-cb91-4e49-87ac-720a20d0385c','webhook:ec8b9a76579be8342608283c0b89720f',3,1798906375708237,'');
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
INSERT INTO "events" VALUES('haltwire:operator',1,1798906338886674,'opened','','',0,0,0,'{"key":"operator","name":"operator","budget":{"nanos":0,"tokens":0,"loops":0,"seconds":0}}','fddbed8ed0e8a73fcfd219bfe3be8777567388f12bfa252e6e6c979ef18e46bc');
INSERT INTO "events" VALUES('haltwire:operator',2,1798906338886674,'configured','','',0,0,0,'{"change":"policy_set","by":"operator","name":"careful","spec_json":"{\"name\":\"careful\",\"budget\":{\"tokens\":0,\"dollars\":0,\"loops\":0,\"seconds\":0},\"toolAllowlist\":[],\"approvalPolicy\":{\"requireFor\":[]},\"unattended\":[\"build\"],\"rules\":[{\"name\":\"no-wipe\",\"tool\":\"shell\",\"when\":\"args.command == \\\"rm\\\"\",\"then\":\"block\"},{\"name\":\"ask\",\"tool\":\"deploy\",\"then\":\"approve\",\"reason\":\"Ask first.\"},{\"name\":\"private\",\"when\":\"result.contains(\\\"private\\\")\",\"then\":\"block\"}],\"redact\":[\"email\"],\"repeatLimit\":5,\"mode\":\"enforce\",\"allowUnbounded\":false,\"createdAt\":null,\"updatedAt\":null}"}','5f843fbc53212e9c6fa49dc5a44530c2d3cca3f8bfd674bd4e9cd2e42ee101ed');
INSERT INTO "events" VALUES('haltwire:operator',3,1798906338894858,'configured','','',0,0,0,'{"change":"team_set","by":"operator","team":{"id":"research","daily_nanos":0,"monthly_nanos":500000000000}}','b1e10d7a1ee5b1abe4f88eb64912a5f52fdb5a93aa4a270055c947a5e1472d5e');
INSERT INTO "events" VALUES('haltwire:operator',4,1798906338903586,'configured','','',0,0,0,'{"change":"key_created","by":"operator","key":{"id":"gone","role":"agent","team":"","policy":"","daily_nanos":-1,"monthly_nanos":-1,"created_us":1798906338903586,"revoked_us":0}}','a3ca4b0928729ceb890c6d87241e8a1d1b437515a624ac3bfaf666fdd7180915');
INSERT INTO "events" VALUES('haltwire:operator',5,1798906338909420,'configured','','',0,0,0,'{"change":"key_revoked","by":"operator","key":{"id":"gone","role":"agent","team":"","policy":"","daily_nanos":-1,"monthly_nanos":-1,"created_us":1798906338903586,"revoked_us":1798906338909420}}','31a1ce382abb7eeb62963ffeccd42c0e9500b4492afb7181b4397c93488adb11');
INSERT INTO "events" VALUES('haltwire:operator',6,1798906338916810,'configured','','',0,0,0,'{"change":"key_created","by":"operator","key":{"id":"ada","role":"agent","team":"research","policy":"careful","daily_nanos":20000000000,"monthly_nanos":-1,"created_us":1798906338916810,"revoked_us":0}}','fdcf4692f4670f36abcfbf31adb28360825faba40376e3354d6b656f0322f3b1');
INSERT INTO "events" VALUES('813a332f-96f2-4cec-a23b-f1503036c408',1,1798906338922932,'opened','','',0,0,0,'{"key":"ada","name":"parent","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0},"metadata":{"customer":"Zoë''s"}}','caa639f8e0ad43476ba07e325257bb3e91d3303b3eb32def047983ca01dfef08');
INSERT INTO "events" VALUES('66c4db43-21b4-4e8a-bd3e-ec0396083c16',1,1798906338931024,'opened','','',0,0,0,'{"key":"ada","name":"child","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0},"parent_id":"813a332f-96f2-4cec-a23b-f1503036c408"}','8d45c6284207f29eff9cdc7b3a5f5c3c4e0ba18fbe4de51164a41185324cb5f1');
INSERT INTO "events" VALUES('66c4db43-21b4-4e8a-bd3e-ec0396083c16',2,1798906338953495,'verdict','','',0,0,0,'{"id":"885f92a2-f902-4f6f-932f-93a495d43ed1","step":0,"tool":"prompt to test-msg","status":"approved","arguments":{},"door":"proxy","model":"test-msg","verdict":"redact","policy":"careful","rule":"redact","stage":"prompt","masked":{"email":1}}','cb09ecaaad163243da7936b443228ed81b7f14ffaf86dac99676853192f4688f');
INSERT INTO "events" VALUES('66c4db43-21b4-4e8a-bd3e-ec0396083c16',3,1798906338971272,'charge','anthropic','test-msg',13,1,54000,'{"id":"f3c1c393a6c60f69-1","step":1,"period_id":"day:2027-01-02:ada","held_nanos":15675000,"charge":{"outcome":"ok","nanos":54000,"usage":{"input":13,"output":1},"response_id":"reply_1"},"team":"research"}','624aa7765b8c040a8ff4e0ad5a9759838843724b37ccc5e3325d35aa38d620ce');
INSERT INTO "events" VALUES('813a332f-96f2-4cec-a23b-f1503036c408',2,1798906339005856,'charge','openai','test-chat',11,0,22000,'{"id":"f3c1c393a6c60f69-2","step":2,"period_id":"day:2027-01-02:ada","held_nanos":10575000,"charge":{"outcome":"ok","nanos":22000,"usage":{"input":11},"response_id":"reply_2"},"team":"research"}','78c89838ebfb878e51da828e2d81945d9e80ac6551467890fb6c3fb0025dcce5');
INSERT INTO "events" VALUES('813a332f-96f2-4cec-a23b-f1503036c408',3,1798906339012038,'tool_call','','',0,0,0,'{"id":"0d76b6aa-1329-4439-800c-286fe364e099","step":2,"tool":"shell","status":"blocked","arguments":{"command":"rm"},"door":"proxy","model":"test-chat","verdict":"block","policy":"careful","rule":"no-wipe","reason":"The rule ''no-wipe'' does not allow this."}','b3ad3704ff51fb62c81d491c1f3cc63502e49927a0688a679103ed0a792d447d');
INSERT INTO "events" VALUES('813a332f-96f2-4cec-a23b-f1503036c408',4,1798906339018371,'step','','',0,0,0,'{"step":3}','7c528d599f683d51fd5b4cc3f645beaceb34c91b231a2147bd911ae3e4891659');
INSERT INTO "events" VALUES('813a332f-96f2-4cec-a23b-f1503036c408',5,1798906339021164,'checkpoint','','',0,0,0,'{"name":"drafted","step":3,"sha256":"434b08a0574c38fc3bcd93b139dc1ce48f1a0b8d3912dec2a31d34d7cda477cd"}','975add8592270f3f3867f8015ca3320b79e4a4fe9acffa2b18cbecf8634e04a1');
INSERT INTO "events" VALUES('66c4db43-21b4-4e8a-bd3e-ec0396083c16',4,1798906339025461,'finished','','',0,0,0,'{"by":"ada","ending":"failed","reason":"No luck."}','dccaa47bf82ba12b35e28fe70ed40c03676f70a279ee2eba3fcb7bd912f5496f');
INSERT INTO "events" VALUES('813a332f-96f2-4cec-a23b-f1503036c408',6,1798906339031832,'token_issued','','',0,0,0,'{"by":"ada"}','3769c31e84d5dd636f1a11546dd48b83489a470c4b9e20444c1adf769d624b16');
INSERT INTO "events" VALUES('813a332f-96f2-4cec-a23b-f1503036c408',7,1798906339034500,'approval_asked','','',0,0,0,'{"call":{"id":"c56ba41b-488d-4628-949d-e4b53b17801b","step":0,"tool":"deploy","status":"pending","side_effect":"write","arguments":{"to":"approve"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."},"by":"ada"}','a069fdfd115881a5d1a056843f65a93f4fb4fe82d83d8c16812a8f9a6bcdfc89');
INSERT INTO "events" VALUES('813a332f-96f2-4cec-a23b-f1503036c408',8,1798906339036423,'approval_decided','','',0,0,0,'{"id":"c56ba41b-488d-4628-949d-e4b53b17801b","state":"approved","by":"operator","reason":"Planned.","on_behalf_of":""}','5a1caf5858978f448021263d8afa5a813a1841c5e0522116423c741d4cd55b3d');
INSERT INTO "events" VALUES('813a332f-96f2-4cec-a23b-f1503036c408',9,1798906339036423,'tool_call','','',0,0,0,'{"id":"c56ba41b-488d-4628-949d-e4b53b17801b","step":0,"tool":"deploy","status":"approved","side_effect":"write","arguments":{"to":"approve"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','c9cd4ac5cb03ce83bff376c363545042339ff9333bb1c526b28c3d4ea797be36');
INSERT INTO "events" VALUES('813a332f-96f2-4cec-a23b-f1503036c408',10,1798906339039367,'approval_used','','',0,0,0,'{"id":"c56ba41b-488d-4628-949d-e4b53b17801b"}','4fa18d565bd7417b71501928bda3f40bbe02468e3cc792e29989c567046855ec');
INSERT INTO "events" VALUES('813a332f-96f2-4cec-a23b-f1503036c408',11,1798906339041602,'approval_asked','','',0,0,0,'{"call":{"id":"1ac3b6c8-b9f6-4fa4-9435-1dbe688cfbbb","step":0,"tool":"deploy","status":"pending","side_effect":"write","arguments":{"to":"deny"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."},"by":"ada"}','a771584be7fedd64fcb0c7d30a0a77135383a3ec3cfd3e64015be67b9e13b950');
INSERT INTO "events" VALUES('813a332f-96f2-4cec-a23b-f1503036c408',12,1798906339050432,'approval_decided','','',0,0,0,'{"id":"1ac3b6c8-b9f6-4fa4-9435-1dbe688cfbbb","state":"denied","by":"operator","reason":"Planned.","on_behalf_of":""}','fff2af8bd032abe0575d340bad3af0ca51a621988b23b8d789e66d96a8fd0e1d');
INSERT INTO "events" VALUES('813a332f-96f2-4cec-a23b-f1503036c408',13,1798906339050432,'tool_call','','',0,0,0,'{"id":"1ac3b6c8-b9f6-4fa4-9435-1dbe688cfbbb","step":0,"tool":"deploy","status":"denied","side_effect":"write","arguments":{"to":"deny"},"door":"api","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."}','cedf6f4af6a5e3c8c0e8848e06d085df51b4ef616d0f72eb6216a87d72c15fe4');
INSERT INTO "events" VALUES('813a332f-96f2-4cec-a23b-f1503036c408',14,1798906339059847,'tool_call','','',0,0,0,'{"id":"73caf04c-f507-4f80-818d-803e2ea5bedc","step":3,"tool":"build","status":"approved","side_effect":"tool","arguments":{},"door":"mcp","verdict":"redact","policy":"careful","rule":"redact"}','057904e8434c5b183a2ececc40337622dbc3f33e4f01ded26eeab7a9da9a2ad1');
INSERT INTO "events" VALUES('813a332f-96f2-4cec-a23b-f1503036c408',15,1798906339066924,'tool_result','','',0,0,0,'{"id":"73caf04c-f507-4f80-818d-803e2ea5bedc","outcome":"input_required","millis":5}','a9335d40ecb53238f53ffb6f5dd7a2f35a70cd5d8299a9d9dab89a59351448ba');
INSERT INTO "events" VALUES('104cfe58-8b9a-4c40-9881-092c29a5bd9e',1,1798906339067572,'opened','','',0,0,0,'{"key":"ada","name":"halted","budget":{"nanos":0,"tokens":0,"loops":1,"seconds":0}}','7f02336c1ff3c2a28c9f1ba8d6101c13e665b860516a0b56820e155677320839');
INSERT INTO "events" VALUES('104cfe58-8b9a-4c40-9881-092c29a5bd9e',2,1798906339076715,'charge','openai','test-chat',9,1,28000,'{"id":"f3c1c393a6c60f69-3","step":1,"period_id":"day:2027-01-02:ada","held_nanos":10547500,"charge":{"outcome":"ok","nanos":28000,"usage":{"input":9,"output":1},"response_id":"reply_3"},"team":"research"}','c2819a3faf11e5b90575bc87ae6757b5d76264a8586b06b531d9aae778bd71ab');
INSERT INTO "events" VALUES('104cfe58-8b9a-4c40-9881-092c29a5bd9e',3,1798906339081525,'halted','','',0,0,0,'{"reason":"loop_budget_exceeded"}','0d36fbdfa05777f0e4e7b81fa11ce28663d48f243581022fa0a19d19ffdd7d16');
INSERT INTO "events" VALUES('9764ed74-5aa1-40ad-977e-d5a234240e3d',1,1798906339084228,'opened','','',0,0,0,'{"key":"ada","name":"cancelled","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0}}','5cb79dd01083f316617b097a97fbeab9ee6c4cd54951eb98a43bd3717b4f6a50');
INSERT INTO "events" VALUES('9764ed74-5aa1-40ad-977e-d5a234240e3d',2,1798906339087035,'extended','','',0,0,0,'{"by":"operator","budget":{"nanos":2000000000,"tokens":0,"loops":0,"seconds":0},"reason":""}','82292d799c9ad4c6f7acbd84ef88b8e655c7a55cfbc8c6f8ae5947c88e2a4bf4');
INSERT INTO "events" VALUES('9764ed74-5aa1-40ad-977e-d5a234240e3d',3,1798906339088894,'cancelled','','',0,0,0,'{"by":"ada","reason":""}','a46581813720d2c1602af2fe8ce905b77786cc40f8404b5863aa5367ff3208b4');
INSERT INTO "events" VALUES('haltwire:operator',7,1798906339091429,'configured','','',0,0,0,'{"change":"stopped","by":"operator","reason":"A drill."}','d5569298ef8b6e59f4609178d9b178b3c0f85dcc6c8b26e8a4e25dc6e6ebde4d');
INSERT INTO "events" VALUES('haltwire:operator',8,1798906339093114,'configured','','',0,0,0,'{"change":"unstopped","by":"operator","reason":""}','8ea3725462c5c5b2a528caa6d37b5ba861ee17998fa50e5d725e2c284c152fa4');
INSERT INTO "events" VALUES('37a0fcac-18a9-46a5-8001-b345c69f28a7',1,1798906339095315,'opened','','',0,0,0,'{"key":"ada","name":"recorded","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0},"tape_id":"37a0fcac-18a9-46a5-8001-b345c69f28a7"}','d2dafba7897f8cf657028c4db892460f02d12928bfb6cea42fda3cb34429063e');
INSERT INTO "events" VALUES('37a0fcac-18a9-46a5-8001-b345c69f28a7',2,1798906339105841,'charge','openai','test-chat',11,1,32000,'{"id":"f3c1c393a6c60f69-5","step":1,"period_id":"day:2027-01-02:ada","held_nanos":10567500,"charge":{"outcome":"ok","nanos":32000,"usage":{"input":11,"output":1},"response_id":"reply_4"},"team":"research"}','9b309d824f4e39ea92ca31557fb338048ee238f247f903cd3cd3418b788637fa');
INSERT INTO "events" VALUES('e3c22352-0f88-4961-9b42-998fa1fd968b',1,1798906339124362,'opened','','',0,0,0,'{"key":"ada","name":"held","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0}}','e3052c8b47cbb40efa3665ee6636576f4726fa42ba80dd7228c5080df7b648a4');
INSERT INTO "events" VALUES('e3c22352-0f88-4961-9b42-998fa1fd968b',2,1798906339137914,'charge','openai','test-chat',10,0,20000,'{"id":"f3c1c393a6c60f69-6","step":1,"period_id":"day:2027-01-02:ada","held_nanos":10560000,"charge":{"outcome":"ok","nanos":20000,"usage":{"input":10},"response_id":"reply_5"},"team":"research"}','12eb18a1a935e26fa69110d9c91902b0f6237600980f58fae9c534b081098813');
INSERT INTO "events" VALUES('e3c22352-0f88-4961-9b42-998fa1fd968b',3,1798906339140682,'approval_asked','','',0,0,0,'{"call":{"id":"5070a4b5-cb91-4e49-87ac-720a20d0385c","step":1,"tool":"deploy","status":"pending","arguments":{"to":"production"},"door":"proxy","model":"test-chat","verdict":"approve","policy":"careful","rule":"ask","reason":"Ask first."},"by":"ada"}','a1075485dca1d1a06ba19aedfd9d1d217d314bc1957f9629b52cee78fd8a71e4');
INSERT INTO "events" VALUES('e2da358c-ff51-4f49-9419-3d6e2c0de68f',1,1798906339151557,'opened','','',0,0,0,'{"key":"ada","name":"crashed","budget":{"nanos":1000000000,"tokens":0,"loops":0,"seconds":0}}','bf9bb0fa1b2c6eb8e4d32a25f040132fc5db48ca7a08b61c93dd85e6cce18481');
INSERT INTO "events" VALUES('r',1,1795450337477757,'opened','','',0,0,0,'{"key":"ada","name":"","budget":{"nanos":0,"tokens":0,"loops":0,"seconds":0}}','ba17dab23a6bde03c3ae2d467ad2adf24aebf121f6660d2cf0f54fbe9e44d3fc');
INSERT INTO "events" VALUES('r',2,1795450337477757,'charge','openai','gpt-4o',10,5,250000000,'{"id":"riskkernel:r:1","step":1,"period_id":"day:2026-11-23:ada","held_nanos":250000000,"charge":{"outcome":"ok","nanos":250000000,"usage":{"input":10,"output":5}},"team":"research"}','7398650261d87bb6756aac298d9793e04ec5863fcc2b476a65ce69cc670646fb');
INSERT INTO "events" VALUES('r',3,1795450337477757,'tool_call','','',0,0,0,'{"id":"tool_calls-1","step":1,"tool":"deploy","status":"approved","side_effect":"write","arguments":{},"door":"mcp"}','8c53982c0e330eae492d7e169dae7a6ddf5040a950f332abca8cdf1296b22416');
INSERT INTO "events" VALUES('r',4,1798906339512261,'imported','','',0,0,0,'{"id":"r","loops":1}','40c240dc2e5323acd3c1d3ccd89d12070153a0a97404b496581f3f6e258c53f6');
INSERT INTO "events" VALUES('r',5,1798906339512261,'finished','','',0,0,0,'{"by":"riskkernel","ending":"idle","reason":""}','ce401f3382f1b6c391acd9eba1399ad3880d2e8c9c3350b189bafa8f14fd1be0');
CREATE TABLE facts (
    id         TEXT PRIMARY KEY,
    namespace  TEXT NOT NULL,
    name       TEXT NOT NULL,
    value      TEXT NOT NULL,
    run_id     TEXT NOT NULL,
    key        TEXT NOT NULL,
    updated_us BIGINT NOT NULL
);
INSERT INTO "facts" VALUES('12ae32cb1ec02d01eda3581b127c1feea4d451ec23463726f72c43d64c710968f6b602cd653b4de8adee1b556240a829','','release','1.2','','ada',1798906339028495);
CREATE TABLE held_replies (
    id           TEXT PRIMARY KEY,
    run_id       TEXT NOT NULL,
    request_hash TEXT NOT NULL,
    expires_us   BIGINT NOT NULL,
    sealed       TEXT NOT NULL
);
INSERT INTO "held_replies" VALUES('b4882bc7-133f-471c-97bc-a002410ba361','e3c22352-0f88-4961-9b42-998fa1fd968b','76539a7dd2d48356c07414c1329280d2fdfb00971e0cfc7d3373f15afe1979b0',1799079139141585,'w27ZcEnMjOeR5j9yr92bVfJ/E+Xj/8D7tJRb9dvfVEnP0HHX3BQA3NqA2xzHkv28ddefEB+p9ds0HK/kei9NT1r0kmgY+J74gNHXD9BUoI+dpEst6yWWUV3ZyUMrvO6s9ZJ/VO4y21RHRppNLnSywML06cii5sdLsApj4K0qWNiFN70MnXFLNsldkbji8GCs6DDTFEfKEIg25srKokiaQrfnKi+Rz+7tfKO3G35IeXPVIHC/EoplXeFaneN50N/3zQ8Yah2zlqcl+E9Z/xzwUoqX32TCodk/9k4TwlJdxZ2I2ulF6xMRBu11Mgabmo2CiQkYpcwUpd6mnEd3Fa+0xPQgEOUByeYFgGcCH3SoVDD3VjxesnzQWc6L7E1KtkwkQwVIWXsFp2sGUcIN2wxSa6wv2zvigBlFXQNPV7t0PVIGRsLpW4pL6WpWjddTdwWEZtatpzdRleqd9w3K0yoXmeTMOdn0bCNkIXs34DXa9A+AiaM71SEgGHuW8HECJ5vysj89Yhawrrju70Cg47KuVjmO3x1witagEyFmH9/wDU2jKa74P7lxTsD4m6JLOCw/LwcrET/KrLgqXC7rZGqro+uMbZG7s3pGkkMxA41L5jdMTHU5lEEgV3EUj6aogU3T0jB5Sx1S9ZuB//y/eTOmG+E1aDazga74QSm5mR0C/0p1N/Z6mU75GUgKC4SuLZwfgBolHaRiqBgysX9DrVyu8Tb5HUA2udEinT1chUhG8ZEk58QpeIEG1ooNYRRjYip2I575FXdJBnwX776NZA+pyiwbFNYVaMC5+XBrT9WrvXiIMz12GhLmJeaSkps5ptkBHNFsfPK2hP2lfR6665cL35pJ5+uno5IKXTA1vKCaD8AV2cPwWRTTL6OQQWDoRc/ajepe8HurX3yIdJ4P2fIqQudk/PWI8VQGSWqdLa2GWOUdVrjhwrb1NXqGLVthcELE40nq3gUJ6iIjSFGIaX82bSyyznlikIx7MQ0rvQy5fHruLjCYPEARqPWj0+CLSg1oxgrwK5XBru/HP1V7Btqo/x/G/LqQWCh6VKRA5b0DuQ7jPoNGntRvQ6m9ulBF7H3XZmMVWYpnaMSlNz7GZbJThfYh35g7ExsdcA2q3khZixBskaJa+C1z9cv/HzT0Y5MdZWRhP582vb+C/quYzh20maZlCQ//WaDhgHla0ihTHkrdcvZRKjyFYFWwRCp+sQd4M6akEhiaQ2oj1Iy6Aq585GZJWIAhl6JyX2Ay0k66uDh/fLOAXTqXXaQh8W/h1M8b8IIE4lG9EzSoJ18JqxF7crakA2lWKvFkFzqaEQgC9wiXKZAmPRsGRdZeO9HT+qc=');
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
INSERT INTO "holds" VALUES('f3c1c393a6c60f69-7','f3c1c393a6c60f69','e2da358c-ff51-4f49-9419-3d6e2c0de68f','day:2027-01-02:ada',1,'openai','test-chat',10557500,223,1000,0,0,1798906339157846,0,'research');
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
INSERT INTO "imports" VALUES('run:r','2026-11-23T16:12:17.477757789Z','ada','(''running'', '''', 0, ''2026-11-23T16:12:17.477757789Z'')',1,1,0,1,0);
INSERT INTO "imports" VALUES('file:49152@1798906339170382463','','','',0,0,0,0,0);
CREATE TABLE kept_calls (
    id         TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL,
    calls_json TEXT NOT NULL,
    expires_us BIGINT NOT NULL
);
INSERT INTO "kept_calls" VALUES('94954f6b677eaf5358e3e3b6389392a2a16db9608cc9712839f7c9f78b3fa1f9','813a332f-96f2-4cec-a23b-f1503036c408','[[{"id":"call_reply_2_1","name":"shell","arguments":{"command":"rm"},"unreadable":false,"namespace":"","kind":"function_call"},"The rule ''no-wipe'' does not allow this."]]',1801498339013392);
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
);
INSERT INTO "keys" VALUES('gone','64afb64eb72a24550d22cc52fa0c19eb0ffeebd449258c5abb2044523934a1da','agent','','',-1,-1,1798906338903586,1798906338909420);
INSERT INTO "keys" VALUES('ada','b6dbb2f4d4546fdd86aceabc48c36f05aba3f2fc60455c5a62f11031987b6152','agent','research','careful',20000000000,-1,1798906338916810,0);
CREATE TABLE leases (
    id         TEXT PRIMARY KEY,
    renewed_us BIGINT NOT NULL
);
INSERT INTO "leases" VALUES('f3c1c393a6c60f69',1798906350951611);
CREATE TABLE migrations (version BIGINT PRIMARY KEY);
INSERT INTO "migrations" VALUES(1);
INSERT INTO "migrations" VALUES(2);
CREATE TABLE notices (
    id          TEXT PRIMARY KEY,
    topic       TEXT NOT NULL,
    subject     TEXT NOT NULL,
    detail_json TEXT NOT NULL,
    created_us  BIGINT NOT NULL
);
INSERT INTO "notices" VALUES('approval.pending:c56ba41b-488d-4628-949d-e4b53b17801b','approval.pending','c56ba41b-488d-4628-949d-e4b53b17801b','{}',1798906339034500);
INSERT INTO "notices" VALUES('approval.decided:c56ba41b-488d-4628-949d-e4b53b17801b','approval.decided','c56ba41b-488d-4628-949d-e4b53b17801b','{}',1798906339036423);
INSERT INTO "notices" VALUES('approval.pending:1ac3b6c8-b9f6-4fa4-9435-1dbe688cfbbb','approval.pending','1ac3b6c8-b9f6-4fa4-9435-1dbe688cfbbb','{}',1798906339041602);
INSERT INTO "notices" VALUES('approval.decided:1ac3b6c8-b9f6-4fa4-9435-1dbe688cfbbb','approval.decided','1ac3b6c8-b9f6-4fa4-9435-1dbe688cfbbb','{}',1798906339050432);
INSERT INTO "notices" VALUES('approval.pending:5070a4b5-cb91-4e49-87ac-720a20d0385c','approval.pending','5070a4b5-cb91-4e49-87ac-720a20d0385c','{}',1798906339140682);
CREATE TABLE parked_calls (
    id         TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL,
    call_id    TEXT NOT NULL,
    call_json  TEXT NOT NULL,
    expires_us BIGINT NOT NULL,
    claimed    BIGINT NOT NULL
);
INSERT INTO "parked_calls" VALUES('07313398f8f0503dbbfeca1f58c9a036','813a332f-96f2-4cec-a23b-f1503036c408','73caf04c-f507-4f80-818d-803e2ea5bedc','{"id":"73caf04c-f507-4f80-818d-803e2ea5bedc","tool":"build","side_effect":"tool","arguments":{},"digest":"0a63314ef90f88847bc5ae77023256d3890b2d433d563e290afbdf6f74793c81","redact":[{"name":"email","pattern":""}],"started_us":1798906339060466}',1798992739062548,0);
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
INSERT INTO "periods" VALUES('day:2027-01-02:ada',20000000000,0,156000,54,3,10557500,1223,1,0);
INSERT INTO "periods" VALUES('month:2027-01:ada',0,0,156000,54,3,10557500,1223,1,0);
INSERT INTO "periods" VALUES('team-day:2027-01-02:research',0,0,156000,54,3,10557500,1223,1,0);
INSERT INTO "periods" VALUES('team-month:2027-01:research',500000000000,0,156000,54,3,10557500,1223,1,0);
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
INSERT INTO "policies" VALUES('careful','{"name":"careful","budget":{"tokens":0,"dollars":0,"loops":0,"seconds":0},"toolAllowlist":[],"approvalPolicy":{"requireFor":[]},"unattended":["build"],"rules":[{"name":"no-wipe","tool":"shell","when":"args.command == \"rm\"","then":"block"},{"name":"ask","tool":"deploy","then":"approve","reason":"Ask first."},{"name":"private","when":"result.contains(\"private\")","then":"block"}],"redact":["email"],"repeatLimit":5,"mode":"enforce","allowUnbounded":false,"createdAt":null,"updatedAt":null}',1798906338886674,1798906338886674);
CREATE TABLE recorded_replies (
    id     TEXT PRIMARY KEY,
    sealed TEXT NOT NULL
);
INSERT INTO "recorded_replies" VALUES('e371e121-f8cd-419a-a6f9-b692a36dd7c5','MYl1MK/5sWNxO4QKuE3HyJaMoyg+d8lDFgnMTDU8lUei/Yz7cbDrX+V2kf6m75m2OUyDeV3IbuInvfQsd68szwZO2+e+zZh9bKyKacWl2eeV/dPkCD2Ek4qMk8wuyiEyFieqkhUVm6Tw5SSm2p1Xw91VtKJu390eaOP1K1JzRYgm3U5DCB1/Vucm9ZEwe9qlDaAbR3dIV63Yi6W+6gkVBJmOfdibw9vqu7Gc8JJmvvzA+FSSQqUdjieiTeLuBUTLx1Oe3rx1Jd14Gx+W+jfWMFWe8L/hNfxYG6tKG+npTMIzlkzIuNutyIf8VlGBFrYn1+whhswPTabLQ+/MjwDShMpR+yydKYZQ4RXh6MWp5x1p7DEAKPA0oQQ2GZmRhGJ5IeZPMxPU2JZtGtBKInlOnaQzCmdQ4GJ8nLq3D0tRNxNo9vccwMfe9eDoqIyqGcHTDBNwUmG7QEsV+PjGnMM+hU6lunOENnqK5E1DIENzQghgShtZUTTrC4oeogq6v9ezzJLcNL+DGg0wQvwSM6r7Kl1zi5X78ztWIZanIGwZMM5cGzUTtRfWd22AXqdBiiYwzuGPmCD30rBrWlQPiM6NM7/R9i15G2j3tfjRLN7I8YVN08GjH9zmaCQPv1gPp2PJ9iiEdsXM9B3iTyb94xAwAs2e85Kfr2O+BAsehZNVxDFUxQ3ijgz/9z7Qmg2knklmOVd8KkRpRqoAlf8/ABgT8M7HjPR9x2keYvHD');
CREATE TABLE run_tokens (
    id         TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL,
    key        TEXT NOT NULL,
    key_digest TEXT NOT NULL
);
INSERT INTO "run_tokens" VALUES('ad85bf202d7053dfd03988e1863792835875b9358e39e3a38a571bf74403f426','813a332f-96f2-4cec-a23b-f1503036c408','ada','b6dbb2f4d4546fdd86aceabc48c36f05aba3f2fc60455c5a62f11031987b6152');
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
, unsealed_us BIGINT NOT NULL DEFAULT 0, parent_id TEXT NOT NULL DEFAULT '', lineage TEXT NOT NULL DEFAULT '', policy TEXT NOT NULL DEFAULT '', by_operator BIGINT NOT NULL DEFAULT 0, ending TEXT NOT NULL DEFAULT '', pending_approvals BIGINT NOT NULL DEFAULT 0, checkpoint_seq BIGINT NOT NULL DEFAULT 0, tape_id TEXT NOT NULL DEFAULT '');
INSERT INTO "runs" VALUES('haltwire:operator',0,0,0,0,0,0,0,0,'operator','operator','{}',0,0,1798906338886674,1798906339093114,0,'',0,'','',0,8,'8ea3725462c5c5b2a528caa6d37b5ba861ee17998fa50e5d725e2c284c152fa4',0,'','','',0,'completed',0,0,'');
INSERT INTO "runs" VALUES('813a332f-96f2-4cec-a23b-f1503036c408',1000000000,0,76000,24,1,0,0,0,'ada','parent','{"customer":"Zoë''s"}',0,0,1798906338922932,1798906339066924,3,'',0,'','',0,15,'a9335d40ecb53238f53ffb6f5dd7a2f35a70cd5d8299a9d9dab89a59351448ba',0,'','','',0,'',0,5,'');
INSERT INTO "runs" VALUES('66c4db43-21b4-4e8a-bd3e-ec0396083c16',1000000000,0,54000,13,1,0,0,0,'ada','child','{}',0,0,1798906338931024,1798906339025461,1,'',0,'','',0,4,'dccaa47bf82ba12b35e28fe70ed40c03676f70a279ee2eba3fcb7bd912f5496f',0,'813a332f-96f2-4cec-a23b-f1503036c408','813a332f-96f2-4cec-a23b-f1503036c408','',0,'failed',0,0,'');
INSERT INTO "runs" VALUES('104cfe58-8b9a-4c40-9881-092c29a5bd9e',0,0,28000,9,1,0,0,0,'ada','halted','{}',1,0,1798906339067572,1798906339081525,1,'loop_budget_exceeded',0,'','',0,3,'0d36fbdfa05777f0e4e7b81fa11ce28663d48f243581022fa0a19d19ffdd7d16',0,'','','',0,'',0,0,'');
INSERT INTO "runs" VALUES('9764ed74-5aa1-40ad-977e-d5a234240e3d',2000000000,0,0,0,0,0,0,0,'ada','cancelled','{}',0,0,1798906339084228,1798906339088894,0,'cancelled',1798906339088894,'','',0,3,'a46581813720d2c1602af2fe8ce905b77786cc40f8404b5863aa5367ff3208b4',0,'','','',0,'',0,0,'');
INSERT INTO "runs" VALUES('37a0fcac-18a9-46a5-8001-b345c69f28a7',1000000000,0,32000,11,1,0,0,0,'ada','recorded','{}',0,0,1798906339095315,1798906339105841,1,'',0,'','',0,2,'9b309d824f4e39ea92ca31557fb338048ee238f247f903cd3cd3418b788637fa',0,'','','',0,'',0,0,'37a0fcac-18a9-46a5-8001-b345c69f28a7');
INSERT INTO "runs" VALUES('e3c22352-0f88-4961-9b42-998fa1fd968b',1000000000,0,20000,10,0,0,0,0,'ada','held','{}',0,0,1798906339124362,1798906339140682,1,'',0,'','',0,3,'a1075485dca1d1a06ba19aedfd9d1d217d314bc1957f9629b52cee78fd8a71e4',0,'','','',0,'',1,0,'');
INSERT INTO "runs" VALUES('e2da358c-ff51-4f49-9419-3d6e2c0de68f',1000000000,0,0,0,0,10557500,1223,1,'ada','crashed','{}',0,0,1798906339151557,1798906339157846,1,'',0,'','',0,1,'bf9bb0fa1b2c6eb8e4d32a25f040132fc5db48ca7a08b61c93dd85e6cce18481',0,'','','',0,'',0,0,'');
INSERT INTO "runs" VALUES('r',0,0,250000000,10,5,0,0,0,'ada','','{}',0,0,1795450337477757,1795450337477757,1,'',0,'','',0,5,'ce401f3382f1b6c391acd9eba1399ad3880d2e8c9c3350b189bafa8f14fd1be0',0,'','','',0,'idle',0,0,'');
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
INSERT INTO "seals" VALUES('haltwire:operator:1','haltwire:operator',1,8,'8ea3725462c5c5b2a528caa6d37b5ba861ee17998fa50e5d725e2c284c152fa4',1798906339850475,'f9d2726d92a60bb9e3f29a8efefe48ca18c7687abe0fbece6a1063f0a84871d7','fd3cfb15c363caba57029fd3dd57124d8741a1028702090bc12a1f4b0bc839296bf86aa2528c4677084e587b5c8e458b457e7c4452af63cecd3bac6bb3b7780d');
INSERT INTO "seals" VALUES('66c4db43-21b4-4e8a-bd3e-ec0396083c16:1','66c4db43-21b4-4e8a-bd3e-ec0396083c16',1,4,'dccaa47bf82ba12b35e28fe70ed40c03676f70a279ee2eba3fcb7bd912f5496f',1798906339850475,'f9d2726d92a60bb9e3f29a8efefe48ca18c7687abe0fbece6a1063f0a84871d7','bd907f47ceae141df0ab23338a4a11c874e2018a438101d485e84aed35cbae9e21c002e4a5ab3f8dd062f1953b982a0041c621e54762d6467d2323641142ae05');
INSERT INTO "seals" VALUES('104cfe58-8b9a-4c40-9881-092c29a5bd9e:1','104cfe58-8b9a-4c40-9881-092c29a5bd9e',1,3,'0d36fbdfa05777f0e4e7b81fa11ce28663d48f243581022fa0a19d19ffdd7d16',1798906339850475,'f9d2726d92a60bb9e3f29a8efefe48ca18c7687abe0fbece6a1063f0a84871d7','6852e9c5fdd31ceb254cbf2c4697b485189c11d4fa2727440575c67ce790a602ae7d0a36d5afbdf1440b63029a9bcc2889652da9c3ac4ce791e627a45e827a01');
INSERT INTO "seals" VALUES('9764ed74-5aa1-40ad-977e-d5a234240e3d:1','9764ed74-5aa1-40ad-977e-d5a234240e3d',1,3,'a46581813720d2c1602af2fe8ce905b77786cc40f8404b5863aa5367ff3208b4',1798906339850475,'f9d2726d92a60bb9e3f29a8efefe48ca18c7687abe0fbece6a1063f0a84871d7','7a28887b6cde00707441f904fab442bb7a3e481b9b3bb26a822ead5e9b7315bf98a54d189ec1610df441c6881d828bcdb25b2af18e177fb0e56ac7226b467d04');
INSERT INTO "seals" VALUES('r:1','r',1,5,'ce401f3382f1b6c391acd9eba1399ad3880d2e8c9c3350b189bafa8f14fd1be0',1798906339850475,'f9d2726d92a60bb9e3f29a8efefe48ca18c7687abe0fbece6a1063f0a84871d7','a9d8b3f9e5cfce74692c6d5030aca6fc31e214cd1db4746f5cb3dfd3b2c6317e78bcac2c7af892c2e22666ef69895ab1c80a2bdbe2998af28a4e34f5761ed50b');
INSERT INTO "seals" VALUES('813a332f-96f2-4cec-a23b-f1503036c408:1','813a332f-96f2-4cec-a23b-f1503036c408',1,15,'a9335d40ecb53238f53ffb6f5dd7a2f35a70cd5d8299a9d9dab89a59351448ba',1798906349916084,'f9d2726d92a60bb9e3f29a8efefe48ca18c7687abe0fbece6a1063f0a84871d7','6253f2273a49a7f7cac70ea9447c6a514df4ca0fbffff2dcb135fc999068df20eb718981ff1ffc3b76242cd7ca022e111adcff5c40933fcaa24a36b0dd033505');
INSERT INTO "seals" VALUES('37a0fcac-18a9-46a5-8001-b345c69f28a7:1','37a0fcac-18a9-46a5-8001-b345c69f28a7',1,2,'9b309d824f4e39ea92ca31557fb338048ee238f247f903cd3cd3418b788637fa',1798906349916084,'f9d2726d92a60bb9e3f29a8efefe48ca18c7687abe0fbece6a1063f0a84871d7','9546ddefb58f7b5ab0646c4dc2916b0d7a8c62b0d818074bb95c67e5b5e352deb242aa2cccfd1b5f49f83e519d208f48b32ff7f0fbdd2e91182c2c1a5edd7e0b');
INSERT INTO "seals" VALUES('e3c22352-0f88-4961-9b42-998fa1fd968b:1','e3c22352-0f88-4961-9b42-998fa1fd968b',1,3,'a1075485dca1d1a06ba19aedfd9d1d217d314bc1957f9629b52cee78fd8a71e4',1798906349916084,'f9d2726d92a60bb9e3f29a8efefe48ca18c7687abe0fbece6a1063f0a84871d7','ae2ea4641873e3fc9f1316140a91339ed680f1e6d037096984aa9b669c01e1020b219667eb41b168edbcb8866f91ebd6d5b3b3d4e12fe31e95bf235210147201');
INSERT INTO "seals" VALUES('e2da358c-ff51-4f49-9419-3d6e2c0de68f:1','e2da358c-ff51-4f49-9419-3d6e2c0de68f',1,1,'bf9bb0fa1b2c6eb8e4d32a25f040132fc5db48ca7a08b61c93dd85e6cce18481',1798906349916084,'f9d2726d92a60bb9e3f29a8efefe48ca18c7687abe0fbece6a1063f0a84871d7','220e4f4648698ecee0633bc8c1850abab28069cea388843fbb5e06c04885571e08fbab762433313f8eef4f8fb9150fcf6b78b9ef87ecede3817b01c35d3a8a0a');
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
INSERT INTO "spend" VALUES('20820:fb8d2e5fd861a054484c30c4486a9c6d',20820,'ada','research','anthropic','test-msg','66c4db43-21b4-4e8a-bd3e-ec0396083c16',1,13,1,54000);
INSERT INTO "spend" VALUES('20820:a4fe8e31e1513a5428fe95075d23f798',20820,'ada','research','openai','test-chat','813a332f-96f2-4cec-a23b-f1503036c408',1,11,0,22000);
INSERT INTO "spend" VALUES('20820:1856c62b822add215ef540e800191b8e',20820,'ada','research','openai','test-chat','104cfe58-8b9a-4c40-9881-092c29a5bd9e',1,9,1,28000);
INSERT INTO "spend" VALUES('20820:fd6bb4bea0b91951dc98cc2eef812b3d',20820,'ada','research','openai','test-chat','37a0fcac-18a9-46a5-8001-b345c69f28a7',1,11,1,32000);
INSERT INTO "spend" VALUES('20820:09a63f0c6bf6b8dd34f5f2dbfb91d041',20820,'ada','research','openai','test-chat','e3c22352-0f88-4961-9b42-998fa1fd968b',1,10,0,20000);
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
INSERT INTO "takes" VALUES('e371e121-f8cd-419a-a6f9-b692a36dd7c5','37a0fcac-18a9-46a5-8001-b345c69f28a7','ff37a85598ebd091cf16a26a18c80c2c5d1b85b35143cd651506805f388e39d9','plain','f3c1c393a6c60f69',1,'kept',1,2,4611686018427387904,740);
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
INSERT INTO "tapes" VALUES('37a0fcac-18a9-46a5-8001-b345c69f28a7',1,2,0,1,0,1,740,0,0);
CREATE TABLE teams (
    id            TEXT PRIMARY KEY,
    daily_nanos   BIGINT NOT NULL,
    monthly_nanos BIGINT NOT NULL
);
INSERT INTO "teams" VALUES('research',0,500000000000);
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
CREATE INDEX spend_by_day ON spend (day);
CREATE INDEX seals_by_run ON seals (run_id, first_seq);
CREATE INDEX notices_by_subject ON notices (subject);
CREATE INDEX deliveries_by_notice ON deliveries (notice_id, channel);
CREATE INDEX parked_calls_by_expiry ON parked_calls (expires_us);
CREATE INDEX takes_by_request ON takes (tape_id, request_hash, fate, attempt DESC, began);
COMMIT;
