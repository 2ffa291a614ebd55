#include "daemon/web/server.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <pthread.h>
#include <string.h>

#include "base/clock.h"
#include "base/embed.h"
#include "base/memory.h"
#include "daemon/config/config.h"
#include "daemon/config/http_address.h"
#include "daemon/web/metrics.h"
#include "daemon/web/stream.h"
#include "proto/wire/sockets.h"

/* Streams stay open, so they leave room for the health check and the metrics. */
enum { MOST_STREAMS = 128, MOST_CONNECTIONS = 4 * MOST_STREAMS };

enum { PATIENCE_S = 30, STREAM_BLOCK_BYTES = 32 << 10 };

/* The tick's thread posts at least once a second. */
static const double stalled_after_s = 5;

EMBED(index_page, "daemon/web/dashboard/index.html");
EMBED(dashboard_style, "daemon/web/dashboard/dashboard.css");
EMBED(dashboard_script, "daemon/web/dashboard/dashboard.js");
EMBED(drawing_script, "daemon/web/dashboard/drawing.js");
EMBED(dygraphs_script, DYGRAPHS_FOLDER "/dygraph.min.js");
EMBED(dygraphs_style, DYGRAPHS_FOLDER "/dygraph.css");

static const struct asset {
    const char *url, *type, *text;
} assets[] = {
    {"/", "text/html; charset=utf-8", index_page},
    {"/dashboard.css", "text/css", dashboard_style},
    {"/dashboard.js", "text/javascript; charset=utf-8", dashboard_script},
    {"/drawing.js", "text/javascript; charset=utf-8", drawing_script},
    {"/dygraph.js", "text/javascript; charset=utf-8", dygraphs_script},
    {"/dygraph.css", "text/css", dygraphs_style},
};

struct web_server {
    struct MHD_Daemon *daemon;
    struct web_state *web_state;
    struct overview *overview;
    char *hosts;
};

static enum MHD_Result send_response(struct MHD_Connection *connection, unsigned status,
                                     const char *type, struct MHD_Response *response)
{
    MHD_add_response_header(response, "Content-Type", type);
    MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "X-Accel-Buffering", "no");
    MHD_add_response_header(
        response, "Content-Security-Policy",
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result send_text(struct MHD_Connection *connection, unsigned status,
                                 const char *type, const char *text)
{
    return send_response(
        connection, status, type ? type : "text/plain; charset=utf-8",
        MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY));
}

static enum MHD_Result send_health(struct MHD_Connection *connection, struct web_state *web_state,
                                   bool as_metrics)
{
    struct web_state_copy copy = web_state_copy(web_state);
    bool is_serving = host_now_s() - copy.beat_host_s < stalled_after_s;
    char *text = as_metrics
                     ? metrics_text(&copy)
                     : allocate_text("%s\n", is_serving ? "ok" : "ticks are not being served");
    enum MHD_Result result =
        send_text(connection, as_metrics || is_serving ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE,
                  as_metrics ? "text/plain; version=0.0.4" : NULL, text);
    free(text);
    free(copy.statuses);
    return result;
}

/* A page elsewhere can point a name of its own at 127.0.0.1, and would then be let in. */
static bool is_our_host(const struct web_server *server, struct MHD_Connection *connection)
{
    const char *header =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST);
    char host[ENDPOINT_SIZE];
    http_address_split(header ? header : "localhost", host);
    return host_is_local(host) || list_has(server->hosts, host);
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request)
{
    struct web_server *server = context;
    /* The browser needs its answer far less urgently than a machine does. */
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
    if (!is_our_host(server, connection))
        return send_text(connection, MHD_HTTP_FORBIDDEN, NULL,
                         "This host name is not listed in http_hosts.\n");
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return send_text(connection, MHD_HTTP_METHOD_NOT_ALLOWED, NULL,
                         "The dashboard is read-only.\n");
    if (strcmp(url, "/metrics") == 0 || strcmp(url, "/healthz") == 0)
        return send_health(connection, server->web_state, strcmp(url, "/metrics") == 0);
    if (strcmp(url, "/events") == 0) {
        struct stream *stream =
            stream_create(server->overview,
                          MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "machine"),
                          MOST_STREAMS);
        if (!stream)
            return send_text(connection, MHD_HTTP_SERVICE_UNAVAILABLE, NULL,
                             "Too many dashboards are open.\n");
        return send_response(connection, MHD_HTTP_OK, "text/event-stream",
                             MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES,
                                                               stream_read, stream,
                                                               stream_destroy));
    }
    for (const struct asset *asset = assets; asset < assets + COUNT_OF(assets); asset++)
        if (strcmp(url, asset->url) == 0)
            return send_text(connection, MHD_HTTP_OK, asset->type, asset->text);
    return send_text(connection, MHD_HTTP_NOT_FOUND, NULL, "There is no such page.\n");
}

bool web_server_start(struct web_server **started, const char *address, const char *hosts,
                      struct web_state *web_state, struct error *err)
{
    if (strcmp(address, "off") == 0)
        return true;
    char host[ENDPOINT_SIZE];
    const char *port = http_address_split(address, host);
    struct addrinfo *found = NULL;
    if (getaddrinfo(strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host, port,
                    &(struct addrinfo){.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                                       .ai_socktype = SOCK_STREAM},
                    &found) != 0)
        return refuse(err, "http is \"%s\", which is not an address", address);

    struct web_server *server = *started = allocate(1, sizeof *server);
    *server = (struct web_server){NULL, web_state, overview_create(web_state),
                                  allocate_text("%s", hosts)};
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     (found->ai_family == AF_INET6 ? MHD_USE_IPv6 : 0);
    server->daemon =
        MHD_start_daemon(flags, 0, NULL, NULL, answer, server, MHD_OPTION_SOCK_ADDR, found->ai_addr,
                         MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
                         MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)PATIENCE_S, MHD_OPTION_END);
    int cause = errno;
    freeaddrinfo(found);
    return server->daemon ||
           fail(err, "cannot listen on %s for HTTP: %s", address, strerror(cause));
}

void web_server_stop(struct web_server *server)
{
    if (!server)
        return;
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    overview_destroy(server->overview);
    free(server->hosts);
    free(server);
}
