/** Requests, streams and channels: routes, and the life of each stream on both sides. */
@NullMarked
package io.penstock.internal.stream;

import org.jspecify.annotations.NullMarked;
