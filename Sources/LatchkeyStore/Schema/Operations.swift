extension Migrations {
    // A trigger queues an event in the transaction that records it, so none is missed in whatever order they commit.
    static func operations(_ dialect: Dialect) -> [SQL] {
        let enqueue: SQL = """
            INSERT INTO webhook_deliveries (webhook_id, audit_id, attempts, due_at, expires_at)
            SELECT DISTINCT webhook_id, NEW.id, 0, NEW.occurred_at, NEW.occurred_at + 604800 FROM webhook_subscriptions
            WHERE substr(NEW.event || '$', 1, length(prefix)) = prefix;
            """
        let trigger: SQL = "CREATE TRIGGER queue_webhooks AFTER INSERT ON audit FOR EACH ROW"
        let tables: [SQL] = [
            """
            CREATE TABLE webhook_subscriptions (
                id TEXT PRIMARY KEY, webhook_id TEXT NOT NULL, prefix TEXT NOT NULL, expires_at BIGINT NOT NULL)
            """,
            """
            CREATE TABLE webhook_deliveries (
                id \(dialect.serialKey), webhook_id TEXT NOT NULL, audit_id BIGINT NOT NULL, attempts BIGINT NOT NULL,
                due_at BIGINT NOT NULL, expires_at BIGINT NOT NULL)
            """,
            "CREATE INDEX webhook_deliveries_by_turn ON webhook_deliveries (webhook_id, due_at, id)",
            "CREATE INDEX webhook_deliveries_by_expiry ON webhook_deliveries (expires_at)",
            "CREATE INDEX audit_of_strangers ON audit (occurred_at) WHERE \(AuditRecord.isAnonymousFailure)",
        ]
        guard dialect == .postgres else {
            return tables + ["\(trigger) WHEN EXISTS (SELECT 1 FROM webhook_subscriptions) BEGIN \(enqueue) END"]
        }
        return tables + [
            """
            CREATE OR REPLACE FUNCTION queue_webhooks() RETURNS trigger LANGUAGE plpgsql
            AS $body$ BEGIN \(enqueue) RETURN NULL; END $body$
            """,
            "\(trigger) EXECUTE FUNCTION queue_webhooks()",
        ]
    }
}
