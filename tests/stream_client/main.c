#include <stdio.h>

#include "stream_client.h"

int main(int count, char** words) {
  printf("%d", act_as_a_stream(count > 1 ? words[1] : ""));
  return 0;
}
