# The report in a browser, on a desk and on a phone.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use CompareRun qw(tmp);
use MadeUp     qw(made_up_results made_up_round);
use Test::More;
use Uncontended::Compare::Report::Html    qw(html_report);
use Uncontended::Compare::Report::Picture qw(browse write_picture);
use Uncontended::Sys::Files               qw(decode_bytes read_file);

my $name = '<img src=x onerror=document.body.remove()>' . 'a_long_name_' x 6;
my $results = made_up_results(tmp() . '/out', $name, 3, 1, 8, 64);

for my $cell ($results->cells)
{
	$results->add_round($cell,
		made_up_round($_, $cell->{clients}, steal_s => 0.4))
	  for 1 .. 3;
}

# Chromium's windows are never as narrow as a phone, but a frame can be.
sub layout ($width)
{
	my $page = html_report($results) =~ s/([&"])/'&#' . ord($1) . ';'/ger;
	my ($found) = browse(<<"END", '--dump-dom') =~ m{<title>(.*?)</title>};
<iframe width="$width" height="700" srcdoc="$page" onload="
  const page = this.contentDocument, all = (what) => [...page.querySelectorAll(what)];
  const charts = all('svg').map((chart) => chart.getBoundingClientRect()).filter((box) => box.width);
  document.title = JSON.stringify({
    width: page.documentElement.scrollWidth,
    images: all('img').length,
    charts: charts.length,
    tops: [page.getElementById('conclusion').getBoundingClientRect().top, charts[0].top,
           all('h2').find((heading) => heading.innerText == 'Method').getBoundingClientRect().top],
    opening: page.getElementById('conclusion').innerText.slice(0, 32)})"></iframe>
END

	return decode_bytes($found);
}

for my $width (1200, 360)
{
	my $page = layout($width);

	is( $page->{opening},
		'Of 3 cells, test is faster in 2;',
		"at $width pixels it opens with the conclusion");
	is_deeply(
		$page->{tops},
		[ sort { $a <=> $b } @{ $page->{tops} } ],
		'then the charts, then the method');
	is($page->{charts}, 2, 'each chart shows once');
	cmp_ok($page->{width}, '<=', $width, 'nothing sticks out');
	is($page->{images}, 0, 'and a name stays text');
}

write_picture(tmp() . '/out', tmp() . '/report.png');
like(read_file(tmp() . '/report.png'),
	qr/\A\x89PNG.{20000}/s, 'its picture can be taken');

done_testing();
