package io.penstock.bench.work;

import static java.util.Objects.requireNonNull;

import io.penstock.Decoder;
import java.util.concurrent.atomic.AtomicReference;
import reactor.core.publisher.Mono;

/** Penstock's {@code stream} and {@code request}, with 64-byte items. */
final class Routes {
  private static final String ROUTE = "bench";
  private static final Decoder<Message> DECODER = bytes -> new Message(Message.read(bytes));

  private Routes() {}

  static final class StreamServer extends PenstockSide.Listening {
    private final AtomicReference<Round> current;

    StreamServer(Site site) {
      this(site, new AtomicReference<>());
    }

    private StreamServer(Site site, AtomicReference<Round> current) {
      super(
          site,
          builder ->
              builder.onStream(
                  ROUTE,
                  DECODER,
                  Message.ENCODER,
                  (peer, ask) -> Message.source(requireNonNull(current.get()))));
      this.current = current;
    }

    @Override
    public void prepare(Round round) {
      super.prepare(round);
      current.set(round);
    }

    @Override
    void verify(Round round) {}
  }

  static final class StreamClient extends PenstockSide.Connecting {
    private final Decoder<Message> decoder = Message.reusingDecoder();

    StreamClient(Site site, String address) {
      super(site, address);
    }

    @Override
    public void run(Round round) {
      await(
          endpoint.stream(ROUTE, new Message(0), Message.ENCODER, decoder)
              .doOnNext(item -> tally.next(item.number))
              .then());
    }

    @Override
    void verify(Round round) {
      tally.verify(round);
    }
  }

  static final class RequestServer extends PenstockSide.Listening {
    private final Tally served;

    RequestServer(Site site) {
      this(site, new Tally());
    }

    private RequestServer(Site site, Tally served) {
      super(
          site,
          builder ->
              builder.onRequest(
                  ROUTE,
                  DECODER,
                  Message.ENCODER,
                  (peer, request) -> {
                    served.addAnyOf(request.number);
                    return Mono.just(request);
                  }));
      this.served = served;
    }

    @Override
    public void prepare(Round round) {
      super.prepare(round);
      served.reset(round);
    }

    @Override
    void verify(Round round) {
      served.verify(round);
    }
  }

  static Requests.Caller caller(Site site, String address) {
    return new RequestCaller(site, address);
  }

  private static final class RequestCaller extends PenstockSide.Connecting
      implements Requests.Caller {
    RequestCaller(Site site, String address) {
      super(site, address);
    }

    @Override
    public Mono<Long> call(long number) {
      return endpoint.request(ROUTE, new Message(number), Message.ENCODER, Message::read);
    }

    @Override
    void verify(Round round) {}
  }
}
