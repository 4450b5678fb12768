//! MCP over streamable HTTP, for the 2025 revisions and for 2026's alike.

use std::{sync::Arc, time::Duration};

use axum::http::request::Parts;
use belay_engine::{
    Client, Engine,
    tools::{self, Class, INSTRUCTIONS, Stop, TOOLS, ToolAnswer},
};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::*,
    service::RequestContext,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::{
    cancel::{WriteCall, WriteCalls},
    http::{LARGEST_REQUEST, blocking},
};

/// No header is sent until a first message, so a call that takes longer than this says that it is alive.
const FIRST_PROGRESS: Duration = Duration::from_millis(200);
const NEXT_PROGRESS: Duration = Duration::from_secs(5);

pub fn service(
    engine: Engine,
    writes: WriteCalls,
    stopping: CancellationToken,
) -> StreamableHttpService<Handler, NeverSessionManager> {
    let config = StreamableHttpServerConfig::default()
        // Several clients never recover from a session that a restart lost, so there are none.
        .with_legacy_session_mode(false)
        // `guard` checks Host and Origin, on every route.
        .disable_allowed_hosts()
        .with_max_request_body_bytes(LARGEST_REQUEST)
        .with_cancellation_token(stopping.clone());
    let handler = Handler { engine, writes, stopping };
    StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config)
}

/// The tool list of a client that may use them all.
pub fn all_tools() -> Vec<Tool> {
    TOOLS.iter().map(describe).collect()
}

fn describe(tool: &tools::Tool) -> Tool {
    let annotations = match tool.class {
        Class::Read => json!({ "readOnlyHint": true, "openWorldHint": false }),
        Class::Session => json!({ "readOnlyHint": false, "destructiveHint": false, "openWorldHint": false }),
        Class::Write | Class::Rewind => {
            json!({ "readOnlyHint": false, "destructiveHint": true, "openWorldHint": tool.runs_programs })
        }
    };
    let described = json!({ "name": tool.name, "description": tool.about, "inputSchema": tool.input_schema(), "annotations": annotations });
    serde_json::from_value(described).expect("this is the protocol's form of a tool")
}

#[derive(Clone)]
pub struct Handler {
    engine: Engine,
    writes: WriteCalls,
    stopping: CancellationToken,
}

fn client(context: &RequestContext<RoleServer>) -> Result<Client, ErrorData> {
    let client = context.extensions.get::<Parts>().and_then(|request| request.extensions.get::<Client>());
    client.cloned().ok_or_else(|| ErrorData::internal_error("the request was not authenticated", None))
}

/// Tells the engine that nobody waits any more, however the call ends.
struct Leaving {
    gone: Stop,
    write: Option<Arc<WriteCall>>,
}

impl Drop for Leaving {
    fn drop(&mut self) {
        self.gone.stop();
        self.write.iter().for_each(|write| write.end());
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_prompts().enable_resources().enable_tools().build())
            .with_server_info(Implementation::new("belay", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let client = client(&context)?;
        let offered = TOOLS.iter().filter(|tool| tool.is_offered_to(&client)).map(describe).collect();
        // The list depends on the token, and changes when the person changes the client.
        Ok(ListToolsResult::with_all_items(offered).with_cache_scope(CacheScope::Private).with_ttl_ms(0))
    }

    // Belay has no prompts and no resources. A client that asks gets empty lists, and so no error to show.
    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        Err(ErrorData::resource_not_found("Belay has no resources; use read_file", Some(json!({ "uri": request.uri }))))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = tools::named(&request.name).ok_or_else(|| {
            ErrorData::invalid_params(
                format!("there is no tool named {:.100}; tools/list names them", request.name),
                None,
            )
        })?;
        let (engine, client, gone) = (self.engine.clone(), client(&context)?, Stop::default());
        let arguments = request.arguments.unwrap_or_default();
        let begin = || self.writes.begin(engine.clone(), client.clone(), context.id.clone(), &arguments, gone.clone());
        let write = tool.needs_approval().then(begin);
        let leaving = Leaving { gone: gone.clone(), write: write.clone() };
        let call = move || match write {
            Some(write) => write.run(tool, arguments),
            None => engine.call_tool(&client, tool, arguments, &gone),
        };
        let answer = tokio::select! {
            answer = blocking(call) => answer.unwrap_or_else(ToolAnswer::from),
            () = report_progress(&context) => {
                leaving.gone.stop();
                let closing_cancels = context.protocol_version().is_some_and(|version| !version.has_initialize());
                if let Some(write) = leaving.write.clone().filter(|_| closing_cancels && !self.stopping.is_cancelled()) {
                    blocking(move || write.cancel()).await.ok();
                }
                return Err(ErrorData::internal_error("the call was cancelled", None));
            }
        };
        leaving.write.iter().for_each(|write| write.answered());
        let content = vec![ContentBlock::text(answer.text)];
        let mut result =
            if answer.is_error { CallToolResult::error(content) } else { CallToolResult::success(content) };
        result.structured_content = answer.structured;
        Ok(result.into())
    }
}

/// Goes on until the connection closes, or the server stops.
async fn report_progress(context: &RequestContext<RoleServer>) {
    let (mut wait, mut count) = (FIRST_PROGRESS, 0.0);
    while tokio::time::timeout(wait, context.ct.cancelled()).await.is_err() {
        (wait, count) = (NEXT_PROGRESS, count + 1.0);
        if let Some(token) = context.meta.get_progress_token() {
            let progress =
                ProgressNotificationParam::new(token, count).with_message("Waiting for the person, or at work");
            let _ = context.peer.notify_progress(progress).await;
        }
    }
}
