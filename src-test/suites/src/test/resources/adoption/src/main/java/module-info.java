module example {
  requires io.penstock;
  requires org.reactivestreams;
  requires reactor.core;
}
