# Latchkey and PostgreSQL on one machine. Put the three secrets in Deploy/.env; see docs/reference/operations.md.
services:
  latchkey:
    build:
      context: ..
      dockerfile: Deploy/Dockerfile
    environment:
      LATCHKEY_ISSUER: ${LATCHKEY_ISSUER:-http://localhost:8470}
      LATCHKEY_CLIENTS: ${LATCHKEY_CLIENTS:-}
      # Needed with an https issuer. A proxy on the host arrives from the gateway of this file's network.
      LATCHKEY_TRUSTED_PROXIES: ${LATCHKEY_TRUSTED_PROXIES:-}
      # Only these two containers are on the network, and PostgreSQL's image has no certificate.
      LATCHKEY_DATABASE: postgresql://latchkey@postgres/latchkey?sslmode=disable
      LATCHKEY_SECRET: ${LATCHKEY_SECRET:?set it to 32 random characters or more}
      LATCHKEY_ADMIN_TOKEN: ${LATCHKEY_ADMIN_TOKEN:?set it to 32 random characters or more}
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a random password}
    ports:
      - "127.0.0.1:8470:8470"
    volumes:
      - data:/var/lib/latchkey
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: latchkey
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a random password}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, latchkey]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  data:
  postgres:
