/** Addresses, sockets, and waiting for them: with epoll, or a JDK selector without native code. */
@NullMarked
package io.penstock.internal.net;

import org.jspecify.annotations.NullMarked;
