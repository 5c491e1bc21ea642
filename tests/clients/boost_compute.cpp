// Boost.Compute's algorithms, against those of the standard library.
#include <boost/compute/algorithm.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>

#include <algorithm>
#include <cassert>
#include <numeric>

namespace compute = boost::compute;

static bool same(const compute::vector<int> &device, const std::vector<int> &host)
{
    std::vector<int> copy(device.size());
    compute::copy(device.begin(), device.end(), copy.begin());
    return copy == host;
}

int main()
{
    std::vector<int> host(50000);
    for (size_t index = 0; index < host.size(); index++)
        host[index] = index * 2654435761u % 1001;
    compute::vector<int> device(host.begin(), host.end());

    assert(compute::accumulate(device.begin(), device.end(), 0) == std::accumulate(host.begin(), host.end(), 0));
    assert(compute::count(device.begin(), device.end(), 7) == size_t(std::count(host.begin(), host.end(), 7)));

    compute::sort(device.begin(), device.end());
    std::sort(host.begin(), host.end());
    assert(same(device, host));

    device.erase(compute::unique(device.begin(), device.end()), device.end());
    host.erase(std::unique(host.begin(), host.end()), host.end());
    compute::inclusive_scan(device.begin(), device.end(), device.begin());
    std::partial_sum(host.begin(), host.end(), host.begin());
    assert(same(device, host));
}
