package io.penstock.bench.work;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.atomic.AtomicReference;
import reactor.core.publisher.Flux;

/** Arrays of the round's size, as the items of a new stream in each round. */
final class ArrayStream {
  private static final String ROUTE = "arrays";

  private ArrayStream() {}

  static final class Server extends PenstockSide.Listening {
    private final Payloads payloads = new Payloads();
    private final AtomicReference<Flux<byte[]>> items;

    Server(Site site) {
      this(site, new AtomicReference<>());
    }

    private Server(Site site, AtomicReference<Flux<byte[]>> items) {
      super(site, builder -> builder.onStream(ROUTE, (peer, ask) -> requireNonNull(items.get())));
      this.items = items;
    }

    @Override
    public void prepare(Round round) {
      super.prepare(round);
      payloads.prepare(round);
      items.set(Sources.cycle(payloads.arrays(), round.count()));
    }

    @Override
    void verify(Round round) {}
  }

  static final class Client extends PenstockSide.Connecting {
    private final Arrivals arrivals = new Arrivals();

    Client(Site site, String address) {
      super(site, address);
    }

    @Override
    public void prepare(Round round) {
      super.prepare(round);
      arrivals.reset(round);
    }

    @Override
    public void run(Round round) {
      await(endpoint.stream(ROUTE, new byte[0]).doOnNext(arrivals::next).then());
    }

    @Override
    void verify(Round round) {
      arrivals.verify(round);
    }
  }
}
