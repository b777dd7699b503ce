-- A dump of a format 1 store whose Mastodon crawl stopped in mid-list, with SERVER for the host.
-- It stays as it is, for every later version to open.
BEGIN TRANSACTION;
CREATE TABLE crawl_bodies (
	id INTEGER NOT NULL,
	run INTEGER NOT NULL,
	request TEXT NOT NULL,
	status INTEGER NOT NULL,
	headers TEXT NOT NULL,
	notes TEXT NOT NULL,
	content BLOB NOT NULL,
	PRIMARY KEY (id)
);
CREATE TABLE crawl_format (
	version INTEGER NOT NULL
);
INSERT INTO "crawl_format" VALUES(1);
CREATE TABLE crawl_nodes (
	run INTEGER NOT NULL,
	position BIGINT NOT NULL,
	node TEXT NOT NULL,
	state TEXT NOT NULL,
	reason TEXT,
	visit BIGINT,
	depth INTEGER,
	status INTEGER,
	title TEXT,
	attributes TEXT NOT NULL,
	page BIGINT,
	links TEXT,
	PRIMARY KEY (run, position)
);
INSERT INTO "crawl_nodes" VALUES(1,0,'http://SERVER/users/me','visited',NULL,0,0,NULL,NULL,'{"state":"visited","depth":0,"label":"me@SERVER","url":"http://SERVER/@me","order":0,"following_list":"complete"}',2,NULL);
INSERT INTO "crawl_nodes" VALUES(1,1,'http://SERVER/users/ann','queued',NULL,NULL,1,NULL,NULL,'{"state":"queued","depth":1,"parent":"http://SERVER/users/me","label":"ann@SERVER","url":"http://SERVER/@ann"}',NULL,'{}');
INSERT INTO "crawl_nodes" VALUES(1,2,'http://SERVER/users/bob','queued',NULL,NULL,1,NULL,NULL,'{"state":"queued","depth":1,"parent":"http://SERVER/users/me","label":"bob@SERVER","url":"http://SERVER/@bob"}',NULL,'{}');
CREATE TABLE crawl_pages (
	id INTEGER NOT NULL,
	run INTEGER NOT NULL,
	purpose TEXT NOT NULL,
	node TEXT NOT NULL,
	state TEXT NOT NULL,
	status INTEGER,
	reading INTEGER NOT NULL,
	variant TEXT NOT NULL,
	validators TEXT,
	notes TEXT NOT NULL,
	attributes TEXT NOT NULL,
	items TEXT,
	links TEXT NOT NULL,
	PRIMARY KEY (id)
);
INSERT INTO "crawl_pages" VALUES(1,1,'lookup','me','visited',NULL,0,'',NULL,'{"plans":{"http://SERVER/users/me":{"$":"record","v":["Account",{"id":"http://SERVER/users/me","key":"me","attributes":{"label":"me@SERVER","name":null,"bio":"","url":"http://SERVER/@me","following_count":null,"followers_count":null},"server":"http://SERVER"}]}}}','{}',NULL,'{}');
INSERT INTO "crawl_pages" VALUES(2,1,'page','http://SERVER/users/me','visited',NULL,0,'',NULL,'{"plans":{"http://SERVER/users/ann":{"$":"record","v":["Account",{"id":"http://SERVER/users/ann","key":"ann","attributes":{"label":"ann@SERVER","name":null,"bio":"","url":"http://SERVER/@ann","following_count":null,"followers_count":null},"server":"http://SERVER"}]},"http://SERVER/users/bob":{"$":"record","v":["Account",{"id":"http://SERVER/users/bob","key":"bob","attributes":{"label":"bob@SERVER","name":null,"bio":"","url":"http://SERVER/@bob","following_count":null,"followers_count":null},"server":"http://SERVER"}]}}}','{"following_list":"complete"}',NULL,'{"http://SERVER/users/ann":{"kind":"follows"},"http://SERVER/users/bob":{"kind":"follows"}}');
INSERT INTO "crawl_pages" VALUES(3,1,'page','http://SERVER/users/ann','partial',NULL,0,'',NULL,'{"$":"record","v":["step.Request",{"node":"http://SERVER/users/ann","host":"SERVER","server":"http://SERVER","details":{"$":"record","v":["Listing",{"url":"http://SERVER/page-2","stage":"list","trusted":["http://SERVER","*"],"account":{"$":"record","v":["Account",{"id":"http://SERVER/users/ann","key":"ann","attributes":{"label":"ann@SERVER","name":null,"bio":"","url":"http://SERVER/@ann","following_count":null,"followers_count":null},"server":"http://SERVER"}]},"lists":["following"],"found":{"$":"record","v":["step.Expansion",{"links":{"$":"json","v":"{\"http://SERVER/users/cat\":{\"kind\":\"follows\"}}"},"plans":{"http://SERVER/users/cat":{"$":"record","v":["Account",{"id":"http://SERVER/users/cat","key":"cat","attributes":{"label":"cat@SERVER","name":null,"bio":"","url":"http://SERVER/@cat","following_count":null,"followers_count":null},"server":"http://SERVER"}]}}}]},"asked":["http://SERVER/api/v1/accounts/ann/following?limit=80","http://SERVER/page-2"],"entries":1}]}}]}','{}',NULL,'{}');
CREATE TABLE crawl_runs (
	id INTEGER NOT NULL,
	name TEXT NOT NULL,
	date TEXT NOT NULL,
	token TEXT NOT NULL,
	stopped TEXT,
	reading INTEGER NOT NULL,
	settings TEXT NOT NULL,
	record TEXT NOT NULL,
	PRIMARY KEY (id)
);
INSERT INTO "crawl_runs" VALUES(1,'2027-01-02','2027-01-02T10:06:08+00:00','31e6200e','error',0,'{"fetching": {"source": "Mastodon", "api_url": "http://SERVER", "direction": "following", "max_follows": 1000}, "reading": {}, "keep_bodies": false}','{"seeds": ["http://SERVER/users/me"], "strategy": "BreadthFirst()", "max_depth": 1, "rim": true, "outside": false, "service": "Mastodon", "direction": "following", "started": "2027-01-02T10:06:08+00:00", "run": "2027-01-02", "date": "2027-01-02T10:06:08+00:00", "seconds": 0.079, "left_out": {}, "stopped": "error"}');
CREATE INDEX ix_crawl_pages_run ON crawl_pages (run);
CREATE INDEX ix_crawl_bodies_run ON crawl_bodies (run);
CREATE VIEW crawl_links AS SELECT n.run, n.node AS source, e.key AS target,
            json_extract(e.value, '$.kind') AS kind, json_extract(e.value, '$.anchor') AS anchor,
            e.value AS attributes FROM crawl_nodes n LEFT JOIN crawl_pages p ON p.id = n.page, json_each(coalesce(n.links, p.links)) e;
CREATE VIEW crawl_items AS SELECT n.run, n.node, n.visit, e.value AS item
            FROM crawl_nodes n LEFT JOIN crawl_pages p ON p.id = n.page, json_each(p.items) e;
COMMIT;
