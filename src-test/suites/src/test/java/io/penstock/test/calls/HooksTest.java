package io.penstock.test.calls;

import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.onLoop;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.context.ContextRegistry;
import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.Operation;
import io.penstock.call.Call;
import io.penstock.call.Interceptor;
import io.penstock.call.Metadata;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Settings;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;

/** Reactor's hooks belong to the whole JVM, so each test puts them back. */
class HooksTest {
  private static final ThreadLocal<String> USER = new ThreadLocal<>();

  @AutoClose private final Nodes nodes = new Nodes();
  private final List<String> seen = new CopyOnWriteArrayList<>();

  @AfterEach
  void reset() {
    Hooks.disableAutomaticContextPropagation();
    Hooks.resetOnOperatorDebug();
    Hooks.resetOnEachOperator();
    ContextRegistry.getInstance().removeThreadLocalAccessor("user");
  }

  /** A source that notes the user at each point where the library calls it. */
  private <T> Flux<T> noting(String name, T item) {
    return Flux.defer(
            () -> {
              note(name);
              return Flux.<T>generate(
                  sink -> {
                    note(name);
                    sink.next(item);
                  });
            })
        .take(600, true);
  }

  private void note(String name) {
    seen.add(name + " " + USER.get());
  }

  @Test
  void everySourceAndHandlerSeesItsSubscribersThreadLocals() {
    ContextRegistry.getInstance().registerThreadLocalAccessor("user", USER);
    Hooks.enableAutomaticContextPropagation();
    Interceptor signIn =
        new Interceptor() {
          @Override
          public <T> Publisher<T> intercept(Call call, Function<Metadata, Publisher<T>> next) {
            return Flux.from(next.apply(call.metadata()))
                .contextWrite(context -> context.put("user", "bob"));
          }
        };
    Nodes.Server server =
        nodes.serve(
            builder ->
                builder
                    .interceptIncoming(signIn)
                    .onRequest(
                        "r",
                        (peer, message) -> {
                          note("handler");
                          return Mono.just(message);
                        })
                    .onStream("s", (peer, message) -> noting("result", message))
                    .onChannel(
                        "c", (peer, messages) -> messages.doOnNext(message -> note("input"))));
    Node node = nodes.start(Settings.DEFAULT);
    Endpoint endpoint = await(node.connect(server.address()));
    byte[] message = new byte[1];

    await(
        Flux.<Object>concat(
                endpoint.send(1, noting("send", message)),
                endpoint.submit(noting("submit", Operation.send(2, message))),
                endpoint.channel("c", noting("channel", message)),
                node.client(server.address()).channel("c", noting("client", message)),
                endpoint.request("r", message).doOnNext(reply -> note("reply")),
                endpoint.stream("s", message))
            .then()
            .contextWrite(context -> context.put("user", "ann")));

    assertThat(Set.copyOf(seen))
        .containsExactlyInAnyOrder(
            "send ann",
            "submit ann",
            "channel ann",
            "client ann",
            "reply ann",
            "handler bob",
            "result bob",
            "input bob");
    assertThat(onLoop(endpoint, () -> String.valueOf(USER.get())))
        .as("what the thread is left with")
        .isEqualTo("null");
  }

  @Test
  void everyPublisherPassesTheAssemblyHooks() {
    Endpoint endpoint = nodes.connect(Settings.DEFAULT, Settings.DEFAULT);
    List<Object> assembled = new CopyOnWriteArrayList<>();
    Hooks.onEachOperator(
        publisher -> {
          assembled.add(publisher);
          return publisher;
        });

    List<Object> publishers =
        List.of(
            endpoint.send(1, new byte[0]),
            endpoint.receive(1),
            endpoint.request("r", new byte[0]),
            endpoint.stream("s", new byte[0]),
            endpoint.channel("c", Flux.never()),
            endpoint.attach(1),
            endpoint.submit(Flux.never()),
            endpoint.completions(),
            endpoint.flush(),
            endpoint.onDraining(),
            endpoint.node().connect("127.0.0.1:1"));

    assertThat(assembled).containsAll(publishers);
  }

  @Test
  void theDebugHookShowsWhereAFailedCallWasMade() {
    Endpoint endpoint = nodes.connect(Settings.DEFAULT, Settings.DEFAULT);
    Hooks.onOperatorDebug();

    Throwable error = Probe.on(endpoint.request("unknown", new byte[0])).awaitError();

    assertThat(error.getSuppressed())
        .singleElement()
        .satisfies(trace -> assertThat(trace).hasMessageContaining("Assembly trace"));
  }
}
