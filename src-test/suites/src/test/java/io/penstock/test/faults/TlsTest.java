package io.penstock.test.faults;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Failures.assertReason;
import static io.penstock.test.harness.Failures.assertThrown;
import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.utf8;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Scale.MIB;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.eventually;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.PenstockException.Reason;
import io.penstock.RegionOption;
import io.penstock.RemoteRegion;
import io.penstock.internal.tls.TlsSettings;
import io.penstock.test.harness.Authority;
import io.penstock.test.harness.Commands;
import io.penstock.test.harness.Credentials;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Source;
import io.penstock.test.harness.Waits;
import io.penstock.verbs.Datagrams;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.Security;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.X509TrustManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** TLS: what it hides, whom it refuses, and what it says then. */
class TlsTest {
  private static final Authority AUTHORITY = new Authority("own");
  private static final Authority FOREIGN = new Authority("foreign");
  private static final Credentials SERVER = AUTHORITY.issue("server");
  private static final Credentials CLIENT = AUTHORITY.issue("client");
  private static final Credentials ANONYMOUS = Credentials.anonymous(AUTHORITY);
  private static final Credentials EXPIRED = AUTHORITY.issue("old", "IP:127.0.0.1", -9, -2);
  private static final Settings SECRET = builder -> builder.secret(utf8("a long shared phrase"));

  /** Has the issuer's name that the trust store knows, and so is sent, but another signature. */
  private static final Credentials FORGED =
      new Authority("own").issue("forged").trusting(AUTHORITY);

  private static Settings tls(Credentials credentials) {
    return tls(credentials, Settings.DEFAULT);
  }

  private static Settings tls(Credentials credentials, Settings more) {
    return builder -> more.applyTo(builder.tls(credentials.context()));
  }

  /** Returns the client's error, having checked what the listener logs. */
  private static String refusal(Rig rig, Settings client, Settings server, String logged) {
    String address = rig.serve(server);
    String error = assertFails(rig.start(client).connect(address), Reason.AUTHENTICATION_FAILED);
    eventually(
        () ->
            assertThat(rig.peer().logLines())
                .anyMatch(line -> line.contains(address) && line.contains(logged)));
    rig.tell(side -> assertThat(side.node().stats().endpoints()).isZero());
    return error;
  }

  @OnEachTransport(Mode.TCP)
  void aListenersBadCertificateIsRefusedWithItsFault(Rig rig) {
    assertThat(refusal(rig, tls(CLIENT), tls(EXPIRED), "has expired"))
        .contains("the listener's certificate has expired");
    Credentials early = AUTHORITY.issue("early", "IP:127.0.0.1", 2, 9);
    assertThat(refusal(rig, tls(CLIENT), tls(early), "not valid yet"))
        .contains("the listener's certificate is not valid yet");
    for (Credentials untrusted : List.of(FORGED, FOREIGN.issue("server").trusting(AUTHORITY))) {
      assertThat(refusal(rig, tls(CLIENT), tls(untrusted), "not trusted"))
          .contains("the listener's certificate is not trusted", "trust store");
    }
    assertThat(refusal(rig, tls(CLIENT), tls(AUTHORITY.issue("db", "DNS:db.test")), "the name"))
        .contains("is not for the name '127.0.0.1'", "tlsServerName");
    assertThat(
            refusal(rig, tls(CLIENT, b -> b.tlsServerName("other.test")), tls(SERVER), "the name"))
        .contains("is not for the name 'other.test'");
    assertThat(refusal(rig, tls(CLIENT), tls(ANONYMOUS), "has no certificate"))
        .contains("check that the listener has a certificate");
  }

  @OnEachTransport(Mode.TCP)
  void aClientsBadOrMissingCertificateIsRefusedWithItsFault(Rig rig) {
    assertThat(refusal(rig, tls(EXPIRED), tls(SERVER), "the client's certificate has expired"))
        .contains("this side's certificate, which has expired");
    assertThat(refusal(rig, tls(FORGED), tls(SERVER), "the client's certificate is not trusted"))
        .contains("this side's certificate as not trusted");
    for (Credentials none : List.of(ANONYMOUS, FOREIGN.issue("client").trusting(AUTHORITY))) {
      assertThat(refusal(rig, tls(none), tls(SERVER), "the client sent no certificate"))
          .contains("demands a client certificate", "authority that the listener trusts");
    }
  }

  @OnEachTransport(Mode.TCP)
  void aCertificateThatIsItselfTrustedExpiresToo(Rig rig) {
    Settings pinning =
        tls(
            new Credentials(
                SERVER.certificate(), SERVER.key(), SERVER.trusted() + EXPIRED.certificate()));
    assertThat(refusal(rig, tls(EXPIRED), pinning, "has expired"))
        .contains("the client's certificate has expired");
    assertThat(refusal(rig, pinning, tls(EXPIRED), "has expired"))
        .contains("the listener's certificate has expired");
  }

  @OnEachTransport(Mode.TCP)
  void aPublicCertificateAloneAdmitsNobody(Rig rig, @TempDir Path folder) throws IOException {
    String store = folder.resolve("cacerts").toString();
    Path authority = Files.writeString(folder.resolve("ca.pem"), FOREIGN.certificate());
    Commands.run(
        List.of(
            System.getProperty("java.home") + "/bin/keytool",
            "-importcert",
            "-noprompt",
            "-storetype",
            "JKS",
            "-storepass",
            "changeit",
            "-keystore",
            store,
            "-file",
            authority.toString()));
    rig.useOwnPeer(List.of(), "-Djavax.net.ssl.trustStore=" + store);
    Credentials server = SERVER.trusting(AUTHORITY, FOREIGN);
    Credentials anybody = FOREIGN.issue("anybody").trusting(AUTHORITY);

    assertThat(refusal(rig, tls(anybody), tls(server), "default trust store"))
        .contains("default trust store", "admit(..)");
    rig.connect(tls(CLIENT), tls(server));
    rig.connect(tls(anybody), tls(server, builder -> builder.admit(peer -> true)));
    rig.connect(tls(anybody, SECRET), tls(server, SECRET));
  }

  @OnEachTransport(Mode.TCP)
  void aNameWithAnUnderscoreIsNamedAsTheCause(Rig rig) {
    Settings client = tls(CLIENT, builder -> builder.tlsServerName("order_db"));
    assertThat(refusal(rig, client, tls(AUTHORITY.issue("db", "DNS:order_db")), "the name"))
        .contains("order_db", "underscore");
  }

  @Test
  void aNameWithoutADotIsSentAsSni() throws IOException {
    try (Node node = Node.builder().tls(CLIENT.context()).tlsServerName("server").build();
        ServerSocket front = Sockets.listen()) {
      Probe.on(node.connect(Sockets.address(front)));
      try (SSLSocket caller =
          (SSLSocket)
              SERVER.context().getSocketFactory().createSocket(front.accept(), null, true)) {
        assertThat(((ExtendedSSLSession) caller.getSession()).getRequestedServerNames())
            .containsExactly(new SNIHostName("server"));
      }
    }
  }

  @OnEachTransport(Mode.TCP)
  void aRuleOfAdmissionDoesNotMakeACertificateOptional(Rig rig) {
    Settings admitting = tls(SERVER, builder -> builder.admit(peer -> true));

    assertThat(refusal(rig, tls(ANONYMOUS), admitting, "the client sent no certificate"))
        .contains("demands a client certificate");
  }

  @OnEachTransport(Mode.TCP)
  void withASecretOrInsecureACertificateIsOptionalButStillVerified(Rig rig) {
    for (Settings lenient : List.<Settings>of(SECRET, Node.Builder::insecure)) {
      assertThat(refusal(rig, tls(EXPIRED, lenient), tls(SERVER, lenient), "has expired"))
          .contains("has expired");
      for (Credentials client : List.of(ANONYMOUS, CLIENT)) {
        rig.start(tls(client, lenient));
        assertThat(subjects(rig.connectAgain())).containsExactly("CN=server");
        assertThat(rig.<List<String>>ask(side -> subjects(side.endpoint())))
            .isEqualTo(client.equals(CLIENT) ? List.of("CN=client") : List.of());
      }
    }
    assertThat(refusal(rig, tls(CLIENT), tls(SERVER, SECRET), "secret")).contains("secret");
  }

  private static List<String> subjects(Endpoint endpoint) {
    return endpoint.peer().certificates().stream()
        .map(each -> each.getSubjectX500Principal().getName())
        .toList();
  }

  @OnEachTransport(Mode.TCP)
  void plainTextOnEitherSideIsRefusedByName(Rig rig) {
    assertThat(refusal(rig, Settings.DEFAULT, tls(SERVER, Node.Builder::insecure), "plain text"))
        .contains("the listener speaks TLS, and the connecting side plain text");
    assertThat(refusal(rig, tls(CLIENT), Settings.DEFAULT, "the peer speaks TLS"))
        .contains("the listener speaks plain text, and the connecting side TLS");
  }

  @Test
  void aClientThatOffersOnlyTls12IsRefused() throws IOException {
    try (Node node = Node.builder().tls(SERVER.context()).build();
        Socket plain = Sockets.connect(await(node.listen("127.0.0.1:0")).address());
        SSLSocket old =
            (SSLSocket)
                CLIENT
                    .context()
                    .getSocketFactory()
                    .createSocket(plain, "127.0.0.1", plain.getPort(), true)) {
      old.setEnabledProtocols(new String[] {"TLSv1.2"});

      assertThatThrownBy(old::startHandshake).hasMessageContaining("protocol_version");
    }
  }

  @OnEachTransport(Mode.TCP)
  void aRelaySeesNoPlainText(Rig rig) throws IOException {
    String[] telltale = {"PENSTOCK", "echo", "for your eyes only"};
    assertThat(overheard(rig, Settings.DEFAULT, Settings.DEFAULT)).contains(telltale);
    assertThat(overheard(rig, tls(CLIENT), tls(SERVER))).doesNotContain(telltale);
    assertThat(overheard(rig, SECRET, SECRET)).doesNotContain(telltale);
  }

  private static String overheard(Rig rig, Settings client, Settings server) throws IOException {
    String address = rig.serve(server);
    Relay relay = new Relay(address, Relay.UNCHANGED);
    try (relay) {
      Endpoint endpoint = await(rig.start(client).connect(relay.address()));
      byte[] text = utf8("for your eyes only".repeat(10_000));
      assertThat(await(endpoint.request("echo", text))).isEqualTo(text);
      RemoteRegion remote = await(endpoint.attach(rig.ask(side -> side.allocate(MIB).key())));
      await(remote.put(0, rig.local().regionOf(text)));
      assertThat(await(remote.get(0, text.length))).isEqualTo(text);
      await(endpoint.closeGracefully());
    }
    return new String(relay.fromCaller(), StandardCharsets.ISO_8859_1)
        + new String(relay.fromListener(), StandardCharsets.ISO_8859_1);
  }

  @OnEachTransport(Mode.TLS)
  void aChangedByteEndsTheEndpointAndReachesNoHandler(Rig rig) throws IOException {
    String address =
        rig.serve(b -> b.onRequest("keep", (peer, message) -> Mono.error(new AssertionError())));
    try (Relay relay = new Relay(address, 20 * KIB)) {
      Endpoint endpoint = await(rig.start(Settings.DEFAULT).connect(relay.address()));
      assertFails(
          endpoint.request("keep", new byte[50 * KIB]), Reason.PROTOCOL_ERROR, Reason.PEER_LOST);
      rig.tell(
          side ->
              assertThat(assertFails(side.endpoint().onClose(), Reason.PROTOCOL_ERROR))
                  .contains("TLS failed"));
    }
  }

  @OnEachTransport(Mode.TCP)
  void aTrustedListenerInTheMiddleCannotPassTheSecretsProofOn(Rig rig) throws IOException {
    refuseMiddle(
        rig,
        tls(ANONYMOUS, SECRET),
        rig.serve(tls(SERVER, SECRET)),
        AUTHORITY.issue("middle").context());
  }

  @OnEachTransport(Mode.TCP)
  void aRelayThatEndsTheTlsOfASecretIsRefused(Rig rig) throws IOException {
    refuseMiddle(rig, SECRET, rig.serve(SECRET), TlsSettings.forSecret().contexts().get());
  }

  private static void refuseMiddle(Rig rig, Settings client, String address, SSLContext middle)
      throws IOException {
    try (ServerSocket front = Sockets.listen()) {
      Probe<Endpoint> connecting = Probe.on(rig.start(client).connect(Sockets.address(front)));
      try (Socket caller = middle.getSocketFactory().createSocket(front.accept(), null, true);
          Socket listener =
              middle
                  .getSocketFactory()
                  .createSocket(Sockets.connect(address), "localhost", 0, true)) {
        Future<?> up =
            Waits.inNewThread(() -> caller.getInputStream().transferTo(listener.getOutputStream()));
        Future<?> down =
            Waits.inNewThread(() -> listener.getInputStream().transferTo(caller.getOutputStream()));
        assertThat(assertReason(connecting.awaitError(), Reason.AUTHENTICATION_FAILED))
            .contains("a proxy ends TLS");
        until("both directions to end", () -> up.isDone() && down.isDone());
      }
    }
  }

  @OnEachTransport(Mode.TCP)
  void opensslCompletesTheHandshakeAndSeesTheGreeting(Rig rig, @TempDir Path folder)
      throws IOException {
    String address = rig.serve(tls(SERVER));
    Path own = Files.writeString(folder.resolve("own.pem"), CLIENT.certificate() + CLIENT.key());
    Path authority = Files.writeString(folder.resolve("ca.pem"), AUTHORITY.certificate());
    // The listener ends the connection, because the line that it gets is no greeting.
    String script =
        "echo hello | openssl s_client -connect \"$1\" -cert \"$2\" -CAfile \"$3\" -ign_eof"
            + " -verify_return_error -verify_hostname server $4; echo \"status $?\"";
    Function<String, String> client =
        option ->
            Commands.run(
                List.of(
                    "sh",
                    "-c",
                    script,
                    "sh",
                    address,
                    own.toString(),
                    authority.toString(),
                    option));

    assertThat(client.apply(""))
        .contains(
            "TLSv1.3", "Verify return code: 0 (ok)", "PENSTOCK", "another protocol", "status 0")
        .doesNotContain("New Session Ticket");
    assertThat(client.apply("-tls1_2"))
        .contains("alert protocol version")
        .doesNotContain("PENSTOCK");
  }

  @OnEachTransport(Mode.TCP)
  void theContextIsAskedForAnewSoCertificatesCanBeReplaced(Rig rig) {
    AtomicReference<SSLContext> current = new AtomicReference<>(SERVER.context());
    rig.start(builder -> builder.tls(current::get));
    String address = rig.local().listen(Scale.anyPort());
    Node client = rig.start(tls(CLIENT));
    Endpoint before = await(client.connect(address));

    current.set(null);
    assertFails(client.connect(address), Reason.CONNECT_FAILED);
    current.set(AUTHORITY.issue("renewed").context());
    Endpoint after = await(client.connect(address));

    assertThat(subjects(before)).containsExactly("CN=server");
    assertThat(subjects(after)).containsExactly("CN=renewed");
    assertThat(await(before.request("echo", new byte[1]))).hasSize(1);
    before.close();
    after.close();
  }

  @OnEachTransport(Mode.TCP)
  void aContextThatFailsOrHangsIsNamedAndHoldsNoProgressThread(Rig rig) {
    String address = rig.serve(tls(SERVER));
    CompletableFuture<SSLContext> never = new CompletableFuture<>();
    Queue<Supplier<SSLContext>> answers =
        new ConcurrentLinkedQueue<>(
            List.of(
                () -> {
                  throw new IllegalStateException("the vault is sealed");
                },
                never::join));
    Node node =
        rig.start(
            builder ->
                builder.tls(() -> answers.remove().get()).connectTimeout(Duration.ofSeconds(2)));
    try {
      assertThat(assertFails(node.connect(address), Reason.AUTHENTICATION_FAILED))
          .contains("SSLContext", "the vault is sealed");
      // The deadline is a timer of the progress thread.
      assertThat(assertFails(node.connect(address), Reason.TIMED_OUT)).contains("its supplier");
    } finally {
      never.complete(CLIENT.context());
    }
  }

  @OnEachTransport(Mode.TCP)
  void anEmptyTrustStoreRefusesEverybodyAndIsNamed(Rig rig) {
    String address = rig.serve(tls(SERVER));

    assertThat(
            assertFails(
                rig.start(tls(CLIENT.trusting())).connect(address), Reason.AUTHENTICATION_FAILED))
        .contains("trustAnchors");
  }

  /** Returns the server's context, which notes the thread of each check of a certificate. */
  private static SSLContext watchedContext(Queue<Thread> verifiers) throws Exception {
    X509TrustManager real = (X509TrustManager) SERVER.trustManagers()[0];
    X509TrustManager watched =
        (X509TrustManager)
            Proxy.newProxyInstance(
                TlsTest.class.getClassLoader(),
                new Class<?>[] {X509TrustManager.class},
                (proxy, method, arguments) -> {
                  if (method.getName().startsWith("check")) {
                    verifiers.add(Thread.currentThread());
                  }
                  return method.invoke(real, arguments);
                });
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(SERVER.keyManagers(), new X509TrustManager[] {watched}, null);
    return context;
  }

  @OnEachTransport(Mode.TCP)
  void everyConnectionIsVerifiedInFullAndOffTheProgressThreads(Rig rig) throws Exception {
    Queue<Thread> verifiers = new ConcurrentLinkedQueue<>();
    SSLContext context = watchedContext(verifiers);
    rig.start(builder -> builder.tls(context));
    String address = rig.local().listen(Scale.anyPort());

    for (int i = 0; i < 3; i++) {
      await(rig.local().connect(address).request("echo", new byte[1]));
    }

    assertThat(verifiers).hasSize(6).noneMatch(Schedulers::isNonBlockingThread);
  }

  @Test
  void aSessionOfAnotherServerWithTheSameContextIsNotResumed() throws Exception {
    Queue<Thread> verifiers = new ConcurrentLinkedQueue<>();
    SSLContext shared = watchedContext(verifiers);
    SSLContext client = CLIENT.context();
    try (ServerSocket other = Sockets.listen();
        Node node = Node.builder().tls(shared).build()) {
      for (int i = 0; i < 2; i++) {
        Future<?> served = Waits.inNewThread(() -> sendOneByte(shared, other));
        assertThat(firstByte(client, Sockets.address(other))).isZero();
        Waits.result(served);
      }
      assertThat(verifiers).as("checks by the other server, which resumes").hasSize(1);

      assertThat(firstByte(client, await(node.listen("127.0.0.1:0")).address())).isEqualTo('P');

      assertThat(verifiers).hasSize(2);
    }
  }

  private static byte[] sendOneByte(SSLContext context, ServerSocket server) throws IOException {
    try (SSLSocket socket =
        (SSLSocket) context.getSocketFactory().createSocket(server.accept(), null, true)) {
      socket.setNeedClientAuth(true);
      socket.getOutputStream().write(0);
      return Sockets.readToEnd(socket);
    }
  }

  /** Connects with the session of the context's last connection, wherever that went. */
  private static int firstByte(SSLContext context, String address) throws IOException {
    // The JDK finds a session by host and port.
    try (Socket plain =
        new Socket("127.0.0.1", Integer.parseInt(address.replaceFirst(".*:", ""))) {
          @Override
          public int getPort() {
            return 1;
          }
        }) {
      plain.setSoTimeout((int) Scale.TIMEOUT.toMillis());
      try (Socket socket = context.getSocketFactory().createSocket(plain, "server", 1, true)) {
        return socket.getInputStream().read();
      }
    }
  }

  @OnEachTransport(Mode.TLS)
  void keysAreRenewedInTheMiddleOfTraffic(Rig rig) {
    Peer peer = rig.useOwnPeer(List.of(), "-Djavax.net.debug=ssl");
    peer.tell(
        side -> Security.setProperty("jdk.tls.keyLimits", "AES/GCM/NoPadding KeyUpdate 2^18"));
    Endpoint endpoint = rig.connect();

    assertThat(await(inOrder(endpoint.channel("mirror", new Source(300, 20 * KIB).flux())).count()))
        .isEqualTo(300);

    assertThat(peer.logLines())
        .filteredOn(line -> line.contains("trigger key update"))
        .hasSizeGreaterThan(10);
  }

  @OnEachTransport(Mode.CMA)
  void cmaIsStillChosenOnOneHost(Rig rig, @TempDir Path folder) {
    Settings named = builder -> builder.transports("cma", "tcp").tlsServerName("server");
    for (String where : List.of(Scale.anyPort(), "unix:" + folder.resolve("node.sock"))) {
      rig.start(tls(CLIENT, named));
      Endpoint endpoint = rig.local().connect(rig.peer().serve(Mode.CMA, tls(SERVER), where));
      Mode.CMA.verify(endpoint);
      assertThat(subjects(endpoint)).containsExactly("CN=server");

      // The region's descriptor travels on the Unix socket, as do the bytes that wake a sleeper.
      RemoteRegion shared = rig.attach(side -> side.allocate(KIB, RegionOption.shared()));
      await(shared.put(0, new byte[8]));
      Waits.Release held = rig.holdPeer();
      try (held) {
        assertThat(await(shared.fetchAdd(0, 1))).isZero();
      }
      Waits.letPass(Duration.ofMillis(20));
      rig.roundTrip();
      await(endpoint.closeGracefully());
    }
  }

  @OnEachTransport(Mode.TCP)
  void aUnixAddressNeedsAServerName(Rig rig, @TempDir Path folder) {
    String address = rig.peer().serve(Mode.TCP, tls(SERVER), "unix:" + folder.resolve("node.sock"));
    assertThat(assertFails(rig.start(tls(CLIENT)).connect(address), Reason.INVALID_ARGUMENT))
        .contains("tlsServerName");
    rig.start(tls(CLIENT, builder -> builder.tlsServerName("server")));
    rig.local().connect(address);
    Traffic.bothWays(rig);
  }

  @Test
  void whatCannotBeEncryptedIsPassedOverAndCannotBeNamedOrBound() {
    SSLContext context = SERVER.context();
    try (Node node = Node.builder().tls(context).insecure().build()) {
      assertThat(node.transports())
          .filteredOn(each -> !each.isUsable())
          .singleElement()
          .asString()
          .contains("verbs", "cannot be encrypted");
      assertThat(assertFails(Datagrams.bind(node, "127.0.0.1:0"), Reason.INVALID_ARGUMENT))
          .contains("cannot be encrypted");
    }
    assertThat(
            assertThrown(
                () -> Node.builder().transports("verbs", "tcp").tls(context).build(),
                Reason.INVALID_ARGUMENT))
        .contains("verbs cannot be encrypted");
    assertThat(
            assertThrown(() -> Node.builder().tlsServerName("db").build(), Reason.INVALID_ARGUMENT))
        .contains("tls(..)");
  }
}
